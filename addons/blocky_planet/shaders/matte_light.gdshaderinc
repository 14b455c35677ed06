void light() {
	float reach = ATTENUATION * (LIGHT_IS_DIRECTIONAL ? daylight(planet_position, view_up, LIGHT) : 1.0);
	DIFFUSE_LIGHT += LIGHT_COLOR / PI * reach * max(dot(NORMAL, LIGHT), 0.0);
}

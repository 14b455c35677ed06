void light() {
	vec3 light = LIGHT_COLOR / PI * max(dot(NORMAL, LIGHT), 0.0) * ATTENUATION;
	if (LIGHT_IS_DIRECTIONAL) {
		light = as_added(light * sunlight(planet_position, view_up, LIGHT, sky_share), ambient);
	}
	DIFFUSE_LIGHT += light;
}

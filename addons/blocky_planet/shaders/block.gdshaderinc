// What every block shader shares: unpacking a vertex, and sunlight that the planet itself can block.
// The bytes of a vertex are described in blocky_planet/meshing/vertices.py.

uniform sampler2DArray textures : source_color, filter_nearest_mipmap, repeat_disable;
uniform mat4 planet_from_world;
uniform float sea_level;

varying vec3 planet_position;
varying vec3 view_up;
varying flat float texture_layer;
varying float shade;

void vertex() {
	int detail = int(round(COLOR.a * 255.0));
	NORMAL = normalize(COLOR.rgb * 2.0 - 1.0);
	UV = vec2(float((detail >> 2) & 3), float((detail >> 4) & 3)) * 0.5;
	texture_layer = round(CUSTOM0.r * 255.0) + 256.0 * round(CUSTOM0.g * 255.0);

	planet_position = (planet_from_world * (MODEL_MATRIX * vec4(VERTEX, 1.0))).xyz;
	// Chunks are never turned against their planet, so its axes are theirs.
	vec3 up = planet_position / max(length(planet_position), 0.001);
	view_up = mat3(MODELVIEW_MATRIX) * up;

	// Sides and undersides see less sky. That keeps shapes readable in shadow too.
	float occlusion = float(detail & 3);
	shade = (1.0 - occlusion * (0.27 - 0.017 * occlusion)) * (0.9 + 0.1 * dot(NORMAL, up));
}

// Compatibility keeps colours in sRGB until after fragment(), where a plain product would be far stronger.
vec3 tinted(vec3 color, vec3 linear_factor) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return color * pow(max(linear_factor, 0.0), vec3(1.0 / 2.2));
#else
	return color * linear_factor;
#endif
}

// Shadow maps end near the camera. Without this, slopes on the night side would be lit through the planet.
float daylight(vec3 position, vec3 up, vec3 to_sun) {
	float nearness = min(sea_level / length(position), 1.0);
	float horizon = -sqrt(1.0 - nearness * nearness);
	return smoothstep(horizon - 0.12, horizon + 0.06, dot(up, to_sun));
}

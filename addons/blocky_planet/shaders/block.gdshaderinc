// What every block shader shares: unpacking and lighting a vertex.
// The bytes of a vertex are described in blocky_planet/meshing/vertices.py.

#include "ground_light.gdshaderinc"

uniform sampler2DArray textures : source_color, filter_nearest_mipmap, repeat_disable;

// More than from a chunk's origin to its corners.
const float CHUNK_MARGIN = 24.0;
// As bright as the strongest part of plain lamplight.
const float COLORED_LIGHT = 1.5;

varying flat float texture_layer;
varying vec3 shade;

vec3 from_srgb(vec3 color) {
	return mix(color / 12.92, pow(max((color + 0.055) / 1.055, 0.0), vec3(2.4)), step(0.04045, color));
}

void vertex() {
	int detail = int(round(COLOR.a * 255.0));
	NORMAL = unit(COLOR.rgb * 2.0 - 1.0);
	UV = vec2(float((detail >> 2) & 3), float((detail >> 4) & 3)) * 0.5;
	uint bits = floatBitsToUint(CUSTOM0.r);
	texture_layer = float((bits >> 16u) & 2047u);
	float glow = float((bits >> 8u) & 255u) / 255.0;
	float occlusion = float(detail & 3);
	vec3 tint = vec3(1.0);
	vec3 lamp = lamp_color;
	// A surface without the extra words reads 0 here.
	if (CUSTOM0.g != 0.0) {
		uvec3 extras = floatBitsToUint(CUSTOM0.gba);
		UV = vec2(uvec2(extras.x, extras.x >> 12u) & uvec2(4095u)) / 2048.0 - 0.5;
		occlusion = float((extras.x >> 24u) & 31u) / 8.0;
		tint = from_srgb(vec3(uvec3(extras.y, extras.y >> 8u, extras.y >> 16u) & uvec3(255u)) / 255.0);
		vec4 shares = vec4(uvec4(extras.z, extras.z >> 7u, extras.z >> 14u, extras.z >> 21u) & uvec4(127u)) / 127.0;
		lamp = shares.rgb * COLORED_LIGHT + lamp_color * shares.a;
	}
	UV = (detail & 64) != 0 ? vec2(UV.y, 1.0 - UV.x) : UV;
	UV = (detail & 128) != 0 ? 1.0 - UV : UV;

	planet_position = (planet_from_world * (MODEL_MATRIX * vec4(VERTEX, 1.0))).xyz;
	vec3 up = unit(planet_position);
	// A falling piece is turned against its planet.
	vec3 own_up = (up * mat3(planet_from_world)) * mat3(MODEL_MATRIX);
	view_up = mat3(MODELVIEW_MATRIX) * own_up;

	// Sides and undersides see less sky. That keeps shapes readable in shadow too.
	shade = tint * (1.0 - occlusion * (0.27 - 0.017 * occlusion)) * (0.88 + 0.12 * dot(NORMAL, own_up));

	sky_share = float(bits & 255u) / 255.0;
	vec4 unlit = ambient_at(up, NORMAL, unit(mat3(MODELVIEW_MATRIX) * NORMAL), glow, lamp);
	ambient = unlit.rgb;
	moonlit = unlit.a;
	haze = haze_between((planet_from_world * vec4(CAMERA_POSITION_WORLD, 1.0)).xyz, up, dot(up, to_sun));
#ifdef WAVE_TIME
	// Water steps back along the line of sight, so that it loses to the face of a shape that lies in its surface.
	vec3 from_eye = VERTEX - (CAMERA_POSITION_WORLD - MODEL_MATRIX[3].xyz) * mat3(MODEL_MATRIX);
	VERTEX += from_eye * min(0.003, 0.06 / max(length(from_eye), 1.0));
#endif
	// So far away, blocks would shimmer and fight for depth. A whole chunk shrinks to a point.
	if (distance(MODEL_MATRIX[3].xyz, MAIN_CAM_INV_VIEW_MATRIX[3].xyz) > block_reach + CHUNK_MARGIN) {
		VERTEX = vec3(0.0);
	}
}

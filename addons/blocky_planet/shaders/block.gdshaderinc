// What every block shader shares: unpacking and lighting a vertex.
// The bytes of a vertex are described in blocky_planet/meshing/vertices.py.

#include "ground_light.gdshaderinc"

uniform sampler2DArray textures : source_color, filter_nearest_mipmap, repeat_disable;

// More than from a chunk's origin to its corners.
const float CHUNK_MARGIN = 24.0;

varying flat float texture_layer;
varying float shade;

void vertex() {
	int detail = int(round(COLOR.a * 255.0));
	NORMAL = unit(COLOR.rgb * 2.0 - 1.0);
	UV = vec2(float((detail >> 2) & 3), float((detail >> 4) & 3)) * 0.5;
	uint bits = floatBitsToUint(CUSTOM0.r);
	texture_layer = float((bits >> 16u) & 2047u);
	float glow = float((bits >> 8u) & 255u) / 255.0;

	planet_position = (planet_from_world * (MODEL_MATRIX * vec4(VERTEX, 1.0))).xyz;
	vec3 up = unit(planet_position);
	// A falling piece is turned against its planet.
	vec3 own_up = (up * mat3(planet_from_world)) * mat3(MODEL_MATRIX);
	view_up = mat3(MODELVIEW_MATRIX) * own_up;

	// Sides and undersides see less sky. That keeps shapes readable in shadow too.
	float occlusion = float(detail & 3);
	shade = (1.0 - occlusion * (0.27 - 0.017 * occlusion)) * (0.88 + 0.12 * dot(NORMAL, own_up));

	sky_share = float(bits & 255u) / 255.0;
	vec4 unlit = ambient_at(up, NORMAL, unit(mat3(MODELVIEW_MATRIX) * NORMAL), glow);
	ambient = unlit.rgb;
	moonlit = unlit.a;
	haze = haze_between((planet_from_world * vec4(CAMERA_POSITION_WORLD, 1.0)).xyz, up, dot(up, to_sun));
	// So far away, blocks would shimmer and fight for depth. A whole chunk shrinks to a point.
	if (distance(MODEL_MATRIX[3].xyz, MAIN_CAM_INV_VIEW_MATRIX[3].xyz) > block_reach + CHUNK_MARGIN) {
		VERTEX = vec3(0.0);
	}
}

shader_type spatial;
// The editor's stand-in for ground that is not drawn as blocks. It is lit from the camera, so no side is dark.
render_mode unshaded, fog_disabled;

#include "air.gdshaderinc"

// Points at sea level, round which blocks are drawn instead.
uniform vec3 gaps[4];
uniform int gap_count = 0;
uniform float gap_radius;

varying vec3 at_sea_level;

void vertex() {
	at_sea_level = normalize(VERTEX) * sea_level;
	POSITION = PROJECTION_MATRIX * (MODELVIEW_MATRIX * vec4(VERTEX, 1.0));
	// What lies beyond the camera's far plane is drawn just before it.
	if (POSITION.w > 0.0) {
		POSITION.z = max(POSITION.z, (CLIP_SPACE_FAR + 1e-6) * POSITION.w);
	}
}

void fragment() {
	for (int i = 0; i < gap_count; i++) {
		if (distance(at_sea_level, gaps[i]) < gap_radius) {
			discard;
		}
	}
	vec3 normal = normalize(cross(dFdx(VERTEX), dFdy(VERTEX)));
	ALBEDO = to_renderer(COLOR.rgb * (0.4 + 0.6 * abs(dot(normal, VIEW))));
}

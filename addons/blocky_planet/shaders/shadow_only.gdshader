shader_type spatial;
// Casts the shadow of a faded standard material, whose dither would make holes in it.
render_mode unshaded, cull_disabled;

uniform sampler2D albedo : hint_default_white;
uniform float threshold = 0.0;
uniform vec3 uv_scale = vec3(1.0);
uniform vec3 uv_offset = vec3(0.0);

void vertex() {
	VERTEX *= IN_SHADOW_PASS ? 1.0 : 0.0;
}

void fragment() {
	if (texture(albedo, UV * uv_scale.xy + uv_offset.xy).a < threshold) {
		discard;
	}
}

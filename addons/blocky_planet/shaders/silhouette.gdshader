shader_type spatial;
// Paints the target wherever silhouette_mask left no mark. It marks those pixels too, so none is painted twice.
render_mode unshaded, depth_draw_never, depth_test_disabled, fog_disabled;
stencil_mode read, write, compare_not_equal, 173;

uniform vec4 color : source_color;

void fragment() {
	ALBEDO = color.rgb;
	ALPHA = color.a;
}

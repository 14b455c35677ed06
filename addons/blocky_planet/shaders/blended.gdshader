shader_type spatial;
// Faces of one mesh are not sorted. Writing depth keeps a far one from covering a near one.
render_mode depth_draw_always;

#include "block.gdshaderinc"
#include "matte_light.gdshaderinc"

void fragment() {
	vec4 color = texture(textures, vec3(UV, texture_layer));
	ALBEDO = tinted(color.rgb, vec3(shade));
	ALPHA = color.a;
	ROUGHNESS = 0.3;
}

shader_type spatial;

#include "block.gdshaderinc"
#include "matte_light.gdshaderinc"

void fragment() {
	ALBEDO = tinted(texture(textures, vec3(UV, texture_layer)).rgb, vec3(shade));
	SPECULAR = 0.0;
}

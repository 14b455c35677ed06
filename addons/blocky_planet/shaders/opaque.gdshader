shader_type spatial;

#include "block.gdshaderinc"
#include "matte_light.gdshaderinc"

void fragment() {
	ALBEDO = texture(textures, vec3(UV, texture_layer)).rgb * shade;
	SPECULAR = 0.0;
}

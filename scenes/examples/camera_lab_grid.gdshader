shader_type spatial;
// Metre squares on any face, so that distances and motion are easy to read.

uniform vec3 color : source_color = vec3(0.8);

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(MODEL_NORMAL_MATRIX * NORMAL);
}

void fragment() {
	vec2 at = facing.y > 0.7 ? place.xz : facing.x > facing.z ? place.zy : place.xy;
	vec2 pixel = fwidth(at);
	vec2 line = 1.0 - smoothstep(vec2(0.0), pixel + 0.015, abs(fract(at + 0.5) - 0.5));
	float nearness = 1.0 - smoothstep(0.05, 0.4, max(pixel.x, pixel.y));
	float checker = mod(floor(at.x) + floor(at.y), 2.0) - 0.5;
	ALBEDO = color * (1.0 + (0.07 * checker - 0.2 * max(line.x, line.y)) * nearness);
	ROUGHNESS = 0.9;
}

// What the glowing cubes of an asteroid's trail and of its impact share. Colours are linear.

#include "air.gdshaderinc"

// From cold and black at 0, through red and yellow, to white at 1.
vec3 heat_color(float heat) {
	vec3 ember = mix(vec3(0.35, 0.02, 0.0), vec3(1.0, 0.22, 0.02), smoothstep(0.1, 0.45, heat));
	vec3 flame = mix(vec3(1.0, 0.62, 0.08), vec3(1.0, 0.97, 0.8), smoothstep(0.72, 0.95, heat));
	return mix(ember, flame, smoothstep(0.45, 0.7, heat)) * smoothstep(0.0, 0.2, heat);
}

vec3 turned(vec3 point, vec3 axis, float angle) {
	return mix(axis * dot(axis, point), point, cos(angle)) + cross(axis, point) * sin(angle);
}

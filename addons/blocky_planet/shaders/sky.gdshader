shader_type sky;
// Air round a planet, with a sun and stars. The same sky serves on the ground and in orbit.

uniform vec3 planet_center = vec3(0.0);
uniform float sea_level = 160.0;
uniform float air_height = 70.0;
uniform vec3 zenith_color : source_color = vec3(0.24, 0.5, 0.93);
uniform vec3 horizon_color : source_color = vec3(0.72, 0.86, 1.0);
uniform vec3 dusk_color : source_color = vec3(1.0, 0.55, 0.3);
uniform vec3 space_color : source_color = vec3(0.015, 0.02, 0.05);

const int STEPS = 10;

vec3 hash(vec3 cell) {
	vec3 mixed = fract(cell * vec3(0.1372, 0.2713, 0.3911));
	mixed += dot(mixed, mixed.zxy + 27.17);
	return fract(mixed * mixed.yzx * 5.31);
}

// One square star, at most, in each cell of a cube round the viewer.
vec3 stars(vec3 direction) {
	vec3 size = abs(direction);
	vec3 on_cube = direction / max(size.x, max(size.y, size.z)) * 60.5;
	vec3 chance = hash(round(on_cube));
	vec3 apart = abs(on_cube - round(on_cube)) * step(abs(on_cube), vec3(60.49));
	float star = 1.0 - smoothstep(0.03, 0.09 + 0.08 * chance.y * chance.y, max(apart.x, max(apart.y, apart.z)));
	return star * step(0.93, chance.x) * (0.15 + chance.y) * mix(vec3(1.0, 0.85, 0.7), vec3(0.7, 0.85, 1.0), chance.z);
}

// x is the air along the ray, in air heights. y is how high the sun stands there, on average.
vec2 air_along(vec3 origin, vec3 direction) {
	float top = sea_level + air_height * 2.5;
	float nearest = -dot(origin, direction);
	float half_chord = sqrt(max(nearest * nearest - dot(origin, origin) + top * top, 0.0));
	float start = max(nearest - half_chord, 0.0);
	float stride = max(nearest + half_chord - start, 0.0) / float(STEPS);
	vec2 sum = vec2(0.0);
	for (int i = 0; i < STEPS; i++) {
		vec3 point = origin + direction * (start + stride * (float(i) + 0.5));
		float height = max(length(point) - sea_level, 0.0) / air_height;
		float density = exp(-height * height * 1.6);
		sum += density * vec2(1.0, dot(normalize(point), LIGHT0_DIRECTION));
	}
	return vec2(sum.x * stride / air_height, sum.y / max(sum.x, 1e-6));
}

void sky() {
	vec3 origin = POSITION - planet_center;
	vec2 air = air_along(origin, EYEDIR);
	float day = smoothstep(-0.35, 0.15, air.y);
	float towards_sun = dot(EYEDIR, LIGHT0_DIRECTION);

	float haze = 1.0 - exp(-0.16 * air.x * air.x);
	float dusk = (1.0 - smoothstep(0.0, 0.4, abs(air.y + 0.05))) * (0.55 + 0.45 * towards_sun);
	vec3 lit_air = mix(zenith_color, mix(horizon_color, dusk_color, dusk), min(haze + 0.4 * dusk * dusk, 1.0));
	// From outside, only a thin rim should glow. From within, even the thin air overhead is a full sky.
	float within = 1.0 - smoothstep(0.7, 2.2, (length(origin) - sea_level) / air_height);
	float cover = (1.0 - exp(-air.x * mix(0.45, 9.0, within * within))) * day;

	vec3 space = space_color + (AT_CUBEMAP_PASS ? vec3(0.0) : stars(EYEDIR) * pow(1.0 - cover, 6.0));
	COLOR = mix(space, lit_air, cover);
	float disc = smoothstep(0.9990, 0.9993, towards_sun);
	COLOR += LIGHT0_COLOR * (disc * 4.0 + 0.35 * pow(max(towards_sun, 0.0), 160.0));
}

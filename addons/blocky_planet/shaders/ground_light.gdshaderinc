// Light and haze on the ground, which blocks and far terrain share.

#include "air.gdshaderinc"

uniform mat4 planet_from_world;
// With a PlanetSky, each block gets the ambient light of its own time of day, instead of the Environment's.
uniform bool has_sky = false;
uniform vec3 day_ambient;
uniform vec3 night_ambient;
uniform vec3 lamp_color = vec3(1.55, 1.15, 0.72);
// In the editor, no block gets less than this from the camera, by night or in a cave.
uniform float work_light = 0.0;
// The sun's own light is dimmed in the viewer's night. On other planets, this undoes that.
uniform float sun_gain = 1.0;
// On other planets, the viewer's own daytime sky lies in front: its colour, and how well it covers.
uniform vec4 sky_haze = vec4(0.0);
// What is nearer than this is still within that air.
uniform float sky_haze_depth : hint_range(1.0, 2040.0) = 1.0;
// Further than this from the camera, far terrain takes the place of blocks.
uniform float block_reach = 1e30;

const vec3 CAVE_AMBIENT = vec3(0.011, 0.012, 0.017);
const vec3 SHALLOW_TINT = vec3(0.9, 1.75, 1.15);
const vec3 DEEP_TINT = vec3(0.25, 0.42, 0.7);

varying vec3 planet_position;
varying vec3 view_up;
varying float sky_share;
varying vec3 ambient;
varying vec4 haze;
varying float moonlit;

// Linear brightness for a voxel light level from 0 to 1. Each step is about the same to the eye.
float brightness(float level) {
	return level * level * (0.35 + 0.65 * level);
}

// The tint and the opacity of so many metres of water.
vec4 water_of(float thickness) {
	return vec4(mix(SHALLOW_TINT, DEEP_TINT, 1.0 - exp(-0.16 * thickness)), 1.0 - 0.62 * exp(-0.3 * thickness));
}

vec4 haze_between(vec3 eye, vec3 up, float sun_height) {
	vec3 to_eye = eye - planet_position;
	float distance = max(length(to_eye), 1e-4);
	float path = min(distance, air_height * 0.5 / max(dot(to_eye, up) / distance, 0.06));
	float amount = 1.0 - exp(-air_density * 0.085 * pow(path / air_height, 1.4));
	vec3 color = mix(mix(zenith_color, horizon_color, 0.5), dusk_color, 0.5 * duskness(sun_height));
	vec4 own = vec4(color * dayness(sun_height) * dayness(sun_height), amount * sky_share);
	if (sky_haze.a <= 0.0) {
		return own;
	}
	// Sunlit ground shines through, and the night side fades into it.
	float covered = sky_haze.a * smoothstep(0.3, 1.0, distance / sky_haze_depth) * mix(0.76, 0.1, smoothstep(-0.15, 0.55, sun_height));
	float both = mix(own.a, 1.0, covered);
	return vec4(mix(own.rgb * own.a, sky_haze.rgb, covered) / max(both, 1e-5), both);
}

// The light that does not come from a Light3D, and how much of it is starlight. Needs sky_share.
vec4 ambient_at(vec3 up, vec3 normal, vec3 view_normal, float glow, vec3 glow_color) {
	float sun_height = dot(up, to_sun);
	float day = has_sky ? dayness(sun_height) : 0.0;
	vec3 daylight = mix(day_ambient, dusk_color * 0.4, 0.35 * duskness(sun_height) * min(air_density, 1.0));
	vec3 from_sky = has_sky ? mix(night_ambient * (0.75 + 0.25 * dot(normal, up)), daylight, day) : vec3(0.0);
	// A lamp hardly shows in full daylight.
	float lamp = brightness(glow) * (1.0 - 0.8 * day * brightness(sky_share));
	vec3 light = (has_sky ? CAVE_AMBIENT : vec3(0.0)) + from_sky * brightness(sky_share) + glow_color * lamp;
	// Without a PlanetSky, the Environment's own ambient light comes on top of it in the open.
	float least = work_light * (has_sky ? 1.0 : 1.0 - 0.7 * sky_share);
	light = max(light, vec3(least * (0.6 + 0.4 * dot(view_normal, vec3(0.3, 0.42, 0.86)))));
	return vec4(light, has_sky && work_light == 0.0 ? (1.0 - day) * sky_share * (1.0 - glow) : 0.0);
}

// From a block's linear colour: what lights multiply, and what shows without them.
// Eyes see little colour by starlight.
void surface(vec3 color, vec3 ambient_light, vec4 air, float night, out vec3 albedo, out vec3 emission) {
	color = mix(color, vec3(dot(color, vec3(0.3, 0.55, 0.15))), 0.55 * night);
	albedo = to_renderer(color * (1.0 - air.a));
	emission = to_renderer(mix(color * ambient_light, air.rgb, air.a));
}

// Shadow maps end near the camera. Without this, the sun would shine through the planet and into caves.
vec3 sunlight(vec3 position, vec3 up, vec3 light, float sky) {
	float nearness = min(sea_level / max(length(position), 1.0), 1.0);
	float sun_height = dot(up, light) + sqrt(max(1.0 - nearness * nearness, 0.0)) * 0.6;
	vec3 reddened = mix(vec3(1.0), dusk_color * 1.15, 0.75 * duskness(sun_height) * min(air_density, 1.0));
	return reddened * smoothstep(-0.1, 0.08, sun_height) * smoothstep(0.1, 0.55, sky) * sun_gain;
}

// The sun's reflection in water. The Mobile renderer rounds the normal to 16 bits, and the high power would
// turn the error in its length into speckles.
float glint(vec3 normal, vec3 light, vec3 view, float roughness) {
	float spread = clamp(roughness, 0.12, 1.0);
	return pow(clamp(dot(unit(normal), unit(light + view)), 0.0, 1.0), 12.0 / (spread * spread)) * 0.1 / spread;
}

// Compatibility adds a light with shadows to the picture in sRGB, which would bleach it. This is the share
// of that light which gives the same sum as Forward+.
vec3 as_added(vec3 light, vec3 ambient_light) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	if (has_sky) {
		const vec3 ENCODE = vec3(1.0 / 2.2);
		// With MSAA, a varying is read outside its triangle, where it may be negative.
		vec3 added = pow(max(ambient_light + light, 0.0), ENCODE) - pow(max(ambient_light, 0.0), ENCODE);
		return pow(max(added, 0.0), vec3(2.2)) * 1.25;
	}
#endif
	return light;
}

shader_type spatial;
// Far terrain. Its vertices and texels are described in blocky_planet/streaming/far/patches.py.

#include "ground_light.gdshaderinc"

uniform sampler2DArray patches : source_color, filter_linear_mipmap_anisotropic, repeat_disable;
// Blocks are drawn instead within each distance (w) of a point at sea level (xyz).
uniform vec4 gaps[8];
uniform int gap_count : hint_range(0, 8) = 0;
// By layer: a patch grows out of its parent in the one unit of the clock before this.
uniform float grown_at[256];
uniform float clock = 0.0;
// Linear. The side of a grass block, and water.
uniform vec3 turf_color;
uniform vec3 water_color;

const int CELLS = 32;
const int SIDE = CELLS + 3;
const float TEXELS = 64.0;
const float MURK = 0.16;

varying flat vec2 layer_and_blur;
varying vec3 view_riser;
varying float riser_share;
varying float wetness;
varying float on_skirt;

// How far a point is outside the ground that is drawn as blocks.
float beyond_blocks(vec3 position, float from_eye) {
	vec3 at_sea_level = unit(position) * sea_level;
	float beyond = 1e9;
	for (int i = 0; i < gap_count; i++) {
		beyond = min(beyond, distance(at_sea_level, gaps[i].xyz) - gaps[i].w);
	}
	return max(beyond, from_eye - block_reach);
}

void vertex() {
	ivec2 place = ivec2(VERTEX_ID / SIDE, VERTEX_ID % SIDE) - 1;
	ivec2 on_top = clamp(place, ivec2(0), ivec2(CELLS));
	bool is_hem = place != on_top;
	on_skirt = float(is_hem);
	int layer = clamp(int(round(COLOR.a * 255.0)), 0, 255);
	float blur = clamp(grown_at[layer] - clock, 0.0, 1.0);
	layer_and_blur = vec2(float(layer), blur);

	vec3 position = (planet_from_world * (MODEL_MATRIX * vec4(VERTEX, 1.0))).xyz;
	vec3 up = unit(position);
	vec3 eye = (planet_from_world * vec4(CAMERA_POSITION_WORLD, 1.0)).xyz;
	// Chunks reach raggedly past the edge of a gap, so it starts under them and rises further out.
	float sunk = 1.0 - smoothstep(16.0, 64.0, beyond_blocks(position, distance(position, eye)));
	vec3 shift = up * mix(UV.y * blur, -UV.x, sunk);
	VERTEX += shift;
	planet_position = position + shift;
	UV = vec2(on_top.yx) / float(CELLS);
	NORMAL = unit(COLOR.rgb * 2.0 - 1.0);
	view_up = mat3(MODELVIEW_MATRIX) * up;

	sky_share = 1.0;
	vec4 unlit = ambient_at(up, up, view_up, 0.0, lamp_color);
	ambient = unlit.rgb;
	moonlit = unlit.a;
	haze = haze_between(eye, up, dot(up, to_sun));

	POSITION = PROJECTION_MATRIX * (MODELVIEW_MATRIX * vec4(VERTEX, 1.0));
	// All from four fifths of the camera's range on is squeezed, in order, into the last fifth.
	float squeezed = PROJECTION_MATRIX[3][3] == 0.0 ? 0.2 * abs(PROJECTION_MATRIX[3][2]) : 1e-5;
#if CURRENT_RENDERER != RENDERER_FORWARD_PLUS
	// There, 24 bits leave only a few steps of depth. A skirt must lose a tie, and the sky all of them.
	float depth_step = (1.0 - CLIP_SPACE_FAR) * POSITION.w / 16777216.0;
	POSITION.z -= is_hem ? 6.0 * depth_step : 0.0;
	squeezed = max(squeezed, 2.5 * depth_step) + (is_hem ? 0.0 : 6.0 * depth_step);
#endif
	if (POSITION.w > 0.0) {
		POSITION.z = max(POSITION.z, CLIP_SPACE_FAR * POSITION.w + squeezed);
	}
}

// The brightness of single blocks, which are cubes of space here.
float speckle(vec3 position) {
	uvec3 mixed = uvec3(ivec3(floor(position)) + 65536) * uvec3(2654435761u, 2246822519u, 3266489917u);
	uint seed = mixed.x ^ mixed.y ^ mixed.z;
	return float((seed ^ (seed >> 15u)) * 2246822519u >> 24u) / 255.0 - 0.5;
}

void fragment() {
	// Texels keep square edges, like blocks, but those edges are smooth.
	vec2 texel = UV * TEXELS;
	vec2 edge = round(texel);
	vec2 softness = clamp(fwidth(texel) + 0.15 + layer_and_blur.y, 0.15, 1.0);
	vec3 place = vec3((edge + clamp((texel - edge) / softness, -0.5, 0.5)) / TEXELS, layer_and_blur.x);
	vec2 least = vec2(2.0 * layer_and_blur.y / TEXELS, 0.0);
	vec2 across = dFdx(UV);
	vec2 down = dFdy(UV);
	bool is_blurred = least.x > length(across);
	vec4 found = textureGrad(patches, place, is_blurred ? least : across, is_blurred ? least.yx + down : down);
	vec3 color = from_renderer(found.rgb);
	float depth = -log(clamp(2.0 - 2.0 * found.a, 1e-4, 1.0)) / MURK;
	wetness = smoothstep(0.1, 0.9, depth);
	float crowns = clamp(1.0 - 2.0 * found.a, 0.0, 1.0);

	// A slope of blocks is level treads and upright risers. The eye sees a share of each.
	vec3 up = unit(view_up);
	float upness = max(dot(NORMAL, up), 0.05);
	vec3 downhill = NORMAL / upness - up;
	float from_above = clamp(dot(up, VIEW), 0.04, 1.0);
	vec3 riser = downhill + (VIEW - up * dot(up, VIEW)) * 0.6 * crowns;
	float risers = max(dot(riser, VIEW) * (1.0 - wetness), 0.0);
	float share = risers / (risers + from_above);
	float height = length(planet_position);
	float step_width = fwidth(height);
	float stripe = clamp((share - fract(height)) / max(step_width, 1e-3) + 0.5, 0.0, 1.0);
	float pixel = length(fwidth(planet_position));
	// Steps finer than a few pixels would shimmer, and give way to their mean.
	float evenness = max(smoothstep(0.2, 0.5, max(step_width, 0.15 * pixel)), crowns);
	riser_share = mix(stripe * min(share * 20.0, 1.0), share, evenness);
	view_riser = riser / max(length(riser), 1e-4);

	float turf = clamp(3.0 * (color.g - max(color.r, color.b)) / max(color.g, 1e-3), 0.0, 1.0) * (1.0 - crowns);
	color = mix(color, mix(color, turf_color, turf) * 0.74, riser_share);
	// Each step darkens the foot of the next.
	color *= 1.0 - 0.22 * min(length(downhill), 1.0) * (1.0 - wetness);
	color *= 1.0 + speckle(planet_position) * 0.6 * crowns * (1.0 - smoothstep(0.5, 1.5, pixel));
	// Real water is blended with its bed, in the renderer's own colours.
	vec4 water = water_of(depth / from_above);
	float opacity = wetness * mix(water.a, 1.0, pow(1.0 - from_above, 3.0));
	float sky_on_bed = max(1.0 - depth / 15.0, 0.0);
	color *= mix(1.0, mix(brightness(sky_on_bed), smoothstep(0.1, 0.55, sky_on_bed), 0.7), wetness);
	color = from_renderer(mix(to_renderer(color), to_renderer(water_color * water.rgb), opacity));

	NORMAL = up;
	surface(color, ambient, haze, moonlit, ALBEDO, EMISSION);
	AO = has_sky ? 0.0 : 1.0;
	ROUGHNESS = mix(1.0, 0.3, wetness);
	SPECULAR = 0.5 * wetness;
	// A skirt under the sea would show through real water.
	bool is_drowned = on_skirt > 0.0 && wetness > 0.0 && height < sea_level - 0.1;
	if (beyond_blocks(planet_position, length(VERTEX)) < (is_drowned ? 64.0 : 0.0)) {
		discard;
	}
}

// Land as in matte_light.gdshaderinc, and water as in liquid.gdshaderinc.
void light() {
	vec3 light = LIGHT_COLOR / PI * ATTENUATION;
	light *= LIGHT_IS_DIRECTIONAL ? sunlight(planet_position, view_up, LIGHT, 1.0) : vec3(1.0);
	float on_land = mix(max(dot(NORMAL, LIGHT), 0.0), max(dot(view_riser, LIGHT), 0.0), riser_share);
	vec3 diffuse = light * mix(on_land, 0.25 + 0.75 * abs(dot(NORMAL, LIGHT)), wetness);
	DIFFUSE_LIGHT += LIGHT_IS_DIRECTIONAL ? as_added(diffuse, ambient) : diffuse;
	SPECULAR_LIGHT += light * glint(NORMAL, LIGHT, VIEW, 0.3) * wetness * SPECULAR_AMOUNT;
}

// Poses the soldier of figures.py. UV holds a box's limb and paint.
// COLOR: team, health (below 0, how far it has fallen), whether it was just hit, and the swing of the legs.
// INSTANCE_CUSTOM: crouch, raised gun, throw, and metres of lean to the right.
shader_type spatial;

const int HEAD = 1, LEFT_LEG = 2, RIGHT_LEG = 3, LEFT_ARM = 4, RIGHT_ARM = 5, GUN = 6, HEALTH_BAR = 7;
const int SUIT = 0, TRIM = 1, DARK = 2, VISOR = 3;
const vec3 HIP = vec3(0.0, 0.7, 0.0), NECK = vec3(0.0, 1.32, 0.0), SHOULDER = vec3(0.0, 1.22, 0.0);
const vec3 RIGHT = vec3(1.0, 0.0, 0.0), UP = vec3(0.0, 1.0, 0.0), BACK = vec3(0.0, 0.0, 1.0);

uniform vec3 first_team : source_color = vec3(0.16, 0.45, 0.95);
uniform vec3 second_team : source_color = vec3(0.9, 0.13, 0.12);
uniform vec3 trim : source_color = vec3(0.95, 0.9, 0.78);
uniform vec3 dark : source_color = vec3(0.15, 0.16, 0.2);
uniform vec3 visor : source_color = vec3(1.0, 0.85, 0.25);
uniform vec3 health : source_color = vec3(0.45, 0.95, 0.35);

varying flat vec4 paint_and_glow;

vec3 turned(vec3 vector, vec3 axis, float angle) {
	return mix(axis * dot(axis, vector), vector, cos(angle)) + cross(axis, vector) * sin(angle);
}

void turn(inout vec3 point, inout vec3 normal, vec3 joint, vec3 axis, float angle) {
	point = joint + turned(point - joint, axis, angle);
	normal = turned(normal, axis, angle);
}

void vertex() {
	int limb = int(UV.x + 0.5), paint = int(UV.y + 0.5);
	float crouch = INSTANCE_CUSTOM.x, raised = INSTANCE_CUSTOM.y, throwing = INSTANCE_CUSTOM.z;
	float lean = INSTANCE_CUSTOM.w, fallen = max(-COLOR.g, 0.0), bend = 0.75 * crouch + 0.15 * abs(COLOR.a);
	vec3 point = VERTEX, normal = NORMAL;

	if (limb == HEALTH_BAR) {
		mat3 from_view = transpose(mat3(VIEW_MATRIX * MODEL_MATRIX));
		point = from_view * (point * vec3(max(COLOR.g, 0.0), 1.0, 1.0)) + vec3(lean, 2.05 - 0.7 * crouch, 0.0);
		normal = UP;
	} else {
		if (limb == LEFT_LEG || limb == RIGHT_LEG) {
			float side = limb == LEFT_LEG ? 1.0 : -1.0;
			point.y = mix(point.y, HIP.y, 0.35 * crouch); // in place of a knee
			turn(point, normal, HIP, RIGHT, side * (0.9 * COLOR.a + 1.0 * crouch));
		} else {
			if (limb == HEAD) {
				turn(point, normal, NECK, RIGHT, bend * 0.7);
			} else if (limb >= LEFT_ARM) {
				if (limb == LEFT_ARM) {
					turn(point, normal, vec3(-0.3, 1.22, 0.0), UP, -0.6 * (1.0 - throwing));
					turn(point, normal, SHOULDER, RIGHT, 2.1 * throwing);
				}
				// The arms go up, and the gun stays level in the hands.
				if (limb == GUN) {
					point += vec3(0.0, 0.5, 0.3) * raised;
				} else {
					turn(point, normal, SHOULDER, RIGHT, 1.3 * raised);
				}
				turn(point, normal, SHOULDER, RIGHT, bend);
			}
			turn(point, normal, HIP, RIGHT, -bend);
			turn(point, normal, HIP, BACK, -0.8 * lean);
		}
		point += vec3(0.0, -0.48, 0.25) * crouch;
		turn(point, normal, vec3(0.0), BACK, -0.25 * lean);
		turn(point, normal, vec3(0.0, 0.2, 0.0), RIGHT, fallen * PI / 2.0);
	}
	VERTEX = point;
	NORMAL = normal;

	vec3 suit = mix(first_team, second_team, COLOR.r);
	vec3 color = paint == SUIT ? suit : paint == TRIM ? trim : paint == DARK ? dark : paint == VISOR ? visor : health;
	paint_and_glow = vec4(mix(color * (1.0 - 0.6 * fallen), vec3(1.0), COLOR.b), paint >= VISOR ? 0.8 : 0.15);
}

void fragment() {
	ALBEDO = paint_and_glow.rgb * (1.0 - paint_and_glow.a);
	EMISSION = paint_and_glow.rgb * paint_and_glow.a;
	ROUGHNESS = 0.9;
}

extends Node3D
## A biome, an ore, shrines, mushrooms and pebbles, all set up in the inspector.
## This script only aims the camera, and lets you pick and dig.

## Where the seed puts one of them.
const SHRINE := Vector3(109.5, 14.5, 132.5)

var picked := 0

@onready var planet: BlockyPlanet = $Planet
@onready var camera: Camera3D = $Camera


func _ready() -> void:
	var ground := planet.surface_point(SHRINE)
	var up := ground.normalized()
	var aside := up.cross(Vector3.UP).normalized()
	camera.look_at_from_position(ground + up * 3 + aside * 17, ground - up * 4, up)


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventKey and event.pressed and event.keycode == KEY_Z:
		planet.undo()
	if event is InputEventMouseButton and event.pressed:
		var hit := planet.raycast(camera.position, camera.project_ray_normal(event.position), 100)
		if hit and event.button_index == MOUSE_BUTTON_RIGHT:
			planet.fill_sphere(hit.position, 3, "air")
		elif hit and event.button_index == MOUSE_BUTTON_LEFT and $Planet/Mushrooms.take(hit.position, 2):
			picked += 1
			$Help.text = "Mushrooms: %d" % picked

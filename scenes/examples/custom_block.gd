extends Node3D
## Builds a ball of rubies at the north pole. The planet has ruby.tres in its custom_blocks.


func _ready() -> void:
	var planet: BlockyPlanet = $Planet
	var ground := planet.surface_point(Vector3.UP)
	planet.fill_sphere(ground + Vector3.UP * 2, 4, "ruby")
	$Camera.look_at_from_position(ground + Vector3(0, 9, 16), ground)

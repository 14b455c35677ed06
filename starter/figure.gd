@tool
extends Node3D
## A figure of boxes that walks as its parent, a PlanetCharacter, moves. Put your own model here.

@export var shirt := Color(0.2, 0.45, 0.9):
	set(value):
		shirt = value
		if is_node_ready():
			$Body.material_override.albedo_color = shirt

var _stride := 0.0


func _ready() -> void:
	$Body.material_override.albedo_color = shirt
	set_physics_process(not Engine.is_editor_hint())


func _physics_process(delta: float) -> void:
	var body: CharacterBody3D = get_parent()
	position.y = body.get_step_offset()
	var velocity := body.velocity.slide(body.up_direction) * body.global_basis
	if velocity.length() > 0.5:
		rotation.y = lerp_angle(rotation.y, atan2(-velocity.x, -velocity.z), 12.0 * delta)
	_stride += velocity.length() * 2.2 * delta
	var swing := sin(_stride) * minf(velocity.length() * 0.15, 0.8)
	$LeftLeg.rotation.x = swing
	$RightLeg.rotation.x = -swing
	$LeftArm.rotation.x = -swing
	$RightArm.rotation.x = swing
	scale.y = move_toward(scale.y, 0.55 if body.is_crouched() else 1.0, 3.0 * delta)

extends Node3D

const STEP := Vector3(0.001, 0, 0)


func _process(_delta: float) -> void:
	position = position + STEP

extends Node
## Walks its parent, a PlanetCharacter, to cover from a threat, and moves on once it is seen.

## Who to hide from.
@export var threat: Node3D

var _path := PackedVector3Array()

@onready var _body: PlanetCharacter = get_parent()
@onready var _evaluator: CoverEvaluator = $"../CoverEvaluator"
@onready var _figure: Node3D = $"../Figure"


func _physics_process(_delta: float) -> void:
	var way := _way_to_go()
	_body.move_input = Vector2(way.dot(_body.global_basis.x), -way.dot(_body.global_basis.z))
	_figure.crouching = _path.is_empty() and not _evaluator.get_reserved().is_empty()


## Called by the timer, twice a second.
func _think() -> void:
	var point: Dictionary = _evaluator.get_reserved()
	if point.is_empty() or not _evaluator.is_safe_from(threat):
		point = _evaluator.find_cover(threat)
		_path.clear()
		if not _evaluator.reserve(point):
			_evaluator.release()
			return
	var is_stuck := _body.velocity.length() < 0.1
	if (_path.is_empty() or is_stuck) and _body.global_position.distance_to(point.position) > 0.4:
		_path = _evaluator.find_path(point.position, threat).slice(1)


func _way_to_go() -> Vector3:
	while not _path.is_empty():
		var step := _path[0] - _body.global_position
		var level := step.slide(_body.up_direction)
		var rise := step.dot(_body.up_direction)
		if level.length() > 0.2:
			if rise > 0.5 and level.length() < 1.5:
				_body.jump()
			return (level * 3.0).limit_length()
		_path.remove_at(0)
	return Vector3.ZERO

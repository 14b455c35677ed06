extends RefCounted
## Lists the bodies round a planet, so that Python need not look at each in every step.

## Tells of the rigid bodies that may have got into water: those awake, or all after an edit.
signal looked(ids: PackedInt64Array, points: PackedVector3Array, is_after_edit: bool)

const STEPS_BETWEEN_LOOKS := 4

var _planet: Node3D
var _ceiling: float
var _rigid: Dictionary[int, Node3D] = {}
var _bones: Dictionary[int, Node3D] = {}
var _characters: Dictionary[int, Node3D] = {}
var _is_after_edit := false


func _init(planet: Node3D, ceiling: float) -> void:
	_planet = planet
	_ceiling = ceiling
	var tree := planet.get_tree()
	for node in tree.root.find_children("*", "PhysicsBody3D", true, false):
		_notice(node)
	tree.node_added.connect(_notice)
	tree.node_removed.connect(_forget)
	tree.physics_frame.connect(_look)
	planet.connect(&"blocks_changed", _note_edit)


func close() -> void:
	for connection in get_incoming_connections():
		connection.signal.disconnect(connection.callable)


## Gives the bodies and bones that physics moves, within a distance of a global point.
func loose_near(center: Vector3, reach: float) -> Array[Node3D]:
	var found: Array[Node3D] = []
	for body: Node3D in _rigid.values() + _bones.values():
		var is_loose: bool = not body.freeze if body is RigidBody3D else body.is_simulating_physics()
		if is_loose and _is_active(body) and body.global_position.distance_to(center) < reach:
			found.append(body)
	return found


## Gives the characters that are over or under some points of the planet, give or take `reach`.
func characters_by(points: PackedVector3Array, reach: float) -> Array[Node3D]:
	var found: Array[Node3D] = []
	var planet_from_world := _planet.global_transform.affine_inverse()
	for character: Node3D in _characters.values():
		var place := planet_from_world * character.global_position
		for point in points:
			if place.distance_to(point.normalized() * place.length()) < reach:
				found.append(character)
				break
	return found


func _notice(node: Node) -> void:
	if not (node is PhysicsBody3D and node.is_inside_tree()):
		return
	if node.get_world_3d() != _planet.get_world_3d():
		return
	if node is RigidBody3D:
		_rigid[node.get_instance_id()] = node
	elif node is PhysicalBone3D:
		_bones[node.get_instance_id()] = node
	elif node is CharacterBody3D:
		_characters[node.get_instance_id()] = node


func _forget(node: Node) -> void:
	if node is PhysicsBody3D:
		for bodies: Dictionary in [_rigid, _bones, _characters]:
			bodies.erase(node.get_instance_id())


func _note_edit() -> void:
	_is_after_edit = true


func _is_active(body: Node3D) -> bool:
	return body.can_process() and PhysicsServer3D.body_get_space(body.get_rid()).is_valid()


func _look() -> void:
	if _rigid.is_empty() or Engine.get_physics_frames() % STEPS_BETWEEN_LOOKS:
		return
	if not _planet.can_process():
		return
	var ids := PackedInt64Array()
	var points := PackedVector3Array()
	var planet_from_world := _planet.global_transform.affine_inverse()
	for id in _rigid:
		var body: RigidBody3D = _rigid[id]
		if (_is_after_edit or not body.sleeping) and not body.freeze:
			var point := planet_from_world * body.global_position
			if point.length() < _ceiling:
				ids.append(id)
				points.append(point)
	var is_after_edit := _is_after_edit
	_is_after_edit = false
	if ids:
		looked.emit(ids, points, is_after_edit)

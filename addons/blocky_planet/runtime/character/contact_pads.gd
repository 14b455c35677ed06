extends RefCounted
## Makes is_on_floor, is_on_wall and their kin true of a character that the engine does not move.
##
## Only move_and_slide sets those. So the character makes one move against pads that stand for what
## it touches, and meets nothing else. The pads are on no layer before or after.

const LAYER := 1 << 31
const HALF_SIZE := Vector3(8, 0.5, 8)
## In m/s.
const PRESSING := 0.5

var _shape := PhysicsServer3D.box_shape_create()
var _pads: Array[RID] = []
var _normals := PackedVector3Array()


func _init(space: RID) -> void:
	PhysicsServer3D.shape_set_data(_shape, HALF_SIZE)
	# A floor, a wall and a ceiling.
	for _pad in 3:
		var pad := PhysicsServer3D.body_create()
		PhysicsServer3D.body_set_mode(pad, PhysicsServer3D.BODY_MODE_STATIC)
		PhysicsServer3D.body_set_collision_layer(pad, 0)
		PhysicsServer3D.body_set_collision_mask(pad, 0)
		PhysicsServer3D.body_add_shape(pad, _shape)
		PhysicsServer3D.body_set_space(pad, space)
		_pads.append(pad)


## Adds a surface for the next touch. The engine names the object with that id as its collider.
func add(point: Vector3, normal: Vector3, collider_id: int) -> void:
	var pad := _pads[_normals.size()]
	var across := normal.cross(Vector3.RIGHT if absf(normal.x) < 0.7 else Vector3.UP).normalized()
	var place := Transform3D(across, normal, across.cross(normal), point - normal * HALF_SIZE.y)
	PhysicsServer3D.body_set_state(pad, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
	PhysicsServer3D.body_attach_object_instance_id(pad, collider_id)
	PhysicsServer3D.body_set_collision_layer(pad, LAYER)
	_normals.append(normal)


## The caller must put back the body's place and velocity.
func touch(body: CharacterBody3D, place: Transform3D, real_velocity: Vector3) -> void:
	var velocity := real_velocity
	var has_floor := false
	for normal in _normals:
		velocity = velocity.slide(normal) - normal * PRESSING
		has_floor = has_floor or normal == place.basis.y
	var rid := body.get_rid()
	PhysicsServer3D.body_set_collision_mask(rid, LAYER if _normals else 0)
	body.set_global_transform(place)
	body.set_velocity(velocity)
	body.move_and_slide()
	if has_floor:
		body.apply_floor_snap()
	PhysicsServer3D.body_set_collision_mask(rid, body.get_collision_mask())
	for index in _normals.size():
		PhysicsServer3D.body_set_collision_layer(_pads[index], 0)
	_normals.clear()


func close() -> void:
	for pad in _pads:
		PhysicsServer3D.free_rid(pad)
	PhysicsServer3D.free_rid(_shape)

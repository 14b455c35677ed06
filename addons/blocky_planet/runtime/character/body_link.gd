extends RefCounted
## Moves data between many characters and packed arrays, several times faster than Python could.
##
## The layouts and the bits are those of blocky_planet/npcs/motion/exchange.py. It calls getters and
## setters, since the engine would first offer each property to the body's Python script.

enum { CAN_PROCESS = 1, SWITCHED_ON = 2, SOLID = 4, ONE_SHAPE = 8 }
enum { MOVED = 16, TURNED = 32, PUSHED = 64, TILTED = 128 }
enum { FLOOR = 1, WALL = 2, CEILING = 4, TELLS_CONTACTS = 8, SLIDES = 16 }

const ContactPads := preload("contact_pads.gd")
const WRITE_SIZE := 8
## For layers, and for shapes that are switched off.
const STEPS_BETWEEN_CHECKS := 16
const ALL_LAYERS := 0xFFFFFFFF
const LINEAR_AXES: Array[PhysicsServer3D.BodyAxis] = [
	PhysicsServer3D.BODY_AXIS_LINEAR_X,
	PhysicsServer3D.BODY_AXIS_LINEAR_Y,
	PhysicsServer3D.BODY_AXIS_LINEAR_Z,
]
const UPRIGHT := 0.9999
## A character that drops further than this in a step has taken a stair, which must be smoothed.
const LEAST_SNAP := 0.05

var _pads: ContactPads
var _bodies: Array[CharacterBody3D] = []
var _places: Array[Transform3D] = []
var _velocities := PackedVector3Array()
var _gravities := PackedVector3Array()
var _states := PackedInt64Array()
var _layers := PackedInt64Array()
var _builds := PackedInt64Array()
var _planet_ids := PackedInt64Array()


func _init(space: RID) -> void:
	_pads = ContactPads.new(space)


## The next read reports all about the body. A null body frees the slot. Id 0 is a flat level.
func assign(slot: int, body: CharacterBody3D, planet_id: int) -> void:
	if slot >= _bodies.size():
		_bodies.resize(slot + 1)
		_places.resize(slot + 1)
		_velocities.resize(slot + 1)
		_gravities.resize(slot + 1)
		_states.resize(slot + 1)
		_layers.resize(slot + 1)
		_builds.resize(slot + 1)
		_planet_ids.resize(slot + 1)
	_bodies[slot] = body
	_planet_ids[slot] = planet_id
	_states[slot] = -1
	if body:
		_places[slot] = Transform3D(body.get_global_basis(), Vector3.INF)
		_velocities[slot] = Vector3.INF
		_gravities[slot] = Vector3.ZERO if planet_id else body.get_gravity()


## Gives a change for each body that is not as it was last read or written.
func read(step: int) -> PackedFloat64Array:
	var changes := PackedFloat64Array()
	for slot in _bodies.size():
		var body := _bodies[slot]
		if not body:
			continue
		var last := _states[slot]
		var state := CAN_PROCESS if body.can_process() else 0
		if body.is_physics_processing():
			state |= SWITCHED_ON
		var layers := _layers[slot]
		var is_due := (slot + step) % STEPS_BETWEEN_CHECKS == 0
		if is_due or last < 0 or state != last & (CAN_PROCESS | SWITCHED_ON):
			state |= _shape_bits(body)
			layers = body.get_collision_layer() << 32 | body.get_collision_mask()
		else:
			state = last
		var place := body.get_global_transform()
		var velocity := body.get_velocity()
		if place == _places[slot] and velocity == _velocities[slot]:
			if state == last and layers == _layers[slot]:
				continue
		var bits := state | _bits_of_move(_places[slot], place)
		if velocity != _velocities[slot]:
			bits |= PUSHED
		var at := place.origin
		var ahead := -place.basis.z
		changes.append_array([slot, bits, layers >> 32 & ALL_LAYERS, layers & ALL_LAYERS])
		changes.append_array([at.x, at.y, at.z, ahead.x, ahead.y, ahead.z])
		changes.append_array([velocity.x, velocity.y, velocity.z])
		_states[slot] = state
		_layers[slot] = layers
		_places[slot] = place
		_velocities[slot] = velocity
	return changes


## Whether the body's shapes or rules of movement may have changed since this was last asked.
func has_new_build(slot: int) -> bool:
	var body := _bodies[slot]
	var build := [body.get_motion_mode(), body.get_collision_exceptions().size()]
	for axis in LINEAR_AXES:
		build.append(body.get_axis_lock(axis))
	for owner_id in body.get_shape_owners():
		if body.is_shape_owner_disabled(owner_id):
			continue
		build.append(body.shape_owner_get_transform(owner_id))
		for index in body.shape_owner_get_shape_count(owner_id):
			build.append(body.shape_owner_get_shape(owner_id, index).get_debug_mesh().get_aabb())
	var is_new := build.hash() != _builds[slot]
	_builds[slot] = build.hash()
	return is_new


## Places or slides the bodies. Gives the slots of those whose slide met more than a plain floor.
func write(writes: PackedVector3Array) -> PackedInt64Array:
	var hindered := PackedInt64Array()
	for first in range(0, writes.size(), WRITE_SIZE):
		var head := writes[first]
		var slot := int(head.x)
		var bits := int(head.y)
		var body := _bodies[slot]
		var up := writes[first + 2]
		var forward := writes[first + 3]
		var velocity := writes[first + 4]
		var place := Transform3D(forward.cross(up), up, -forward, writes[first + 1])
		body.set_up_direction(up)
		_velocities[slot] = velocity
		if bits & SLIDES:
			body.set_global_transform(place)
			body.set_velocity(velocity)
			body.move_and_slide()
			if not _is_plain(slot, body, place):
				hindered.append(slot)
			continue
		if bits & TELLS_CONTACTS:
			_tell_contacts(slot, place, writes.slice(first, first + WRITE_SIZE))
		body.set_global_transform(place)
		body.set_velocity(velocity)
		# Under a parent, it comes back rounded.
		_places[slot] = body.get_global_transform()
	return hindered


func close() -> void:
	_pads.close()


func _tell_contacts(slot: int, place: Transform3D, record: PackedVector3Array) -> void:
	var bits := int(record[0].y)
	var up := place.basis.y
	var size := record[7]
	var sole := place.origin + up * size.x
	var planet_id := _planet_ids[slot]
	if bits & FLOOR:
		_pads.add(sole, up, planet_id)
	if bits & CEILING:
		_pads.add(sole + up * size.z, -up, planet_id)
	if bits & WALL:
		var other: Object = _bodies[int(record[0].z)] if record[0].z >= 0 else null
		var point := sole + up * (size.z / 2) - record[6] * size.y
		_pads.add(point, record[6], other.get_instance_id() if other else planet_id)
	_pads.touch(_bodies[slot], place, record[5])


func _is_plain(slot: int, body: CharacterBody3D, start: Transform3D) -> bool:
	if not body.is_on_floor() or body.get_platform_velocity() or body.get_platform_angular_velocity():
		return false
	if (start.origin - body.get_global_position()).dot(start.basis.y) > LEAST_SNAP:
		return false
	if not _planet_ids[slot] and body.get_gravity() != _gravities[slot]:
		return false
	var has_met_somebody := false
	for slide in body.get_slide_collision_count():
		var hit := body.get_slide_collision(slide)
		for index in hit.get_collision_count():
			var other := hit.get_collider(index)
			if other is RigidBody3D or other is PhysicalBone3D:
				return false
			has_met_somebody = has_met_somebody or other is CharacterBody3D
	return has_met_somebody or not body.is_on_wall()


func _bits_of_move(before: Transform3D, now: Transform3D) -> int:
	var bits := 0 if now.origin == before.origin else MOVED
	if now.basis != before.basis or not before.origin.is_finite():
		bits |= TURNED if now.basis.y.dot(before.basis.y) > UPRIGHT else TURNED | TILTED
	return bits


func _shape_bits(body: CharacterBody3D) -> int:
	var count := 0
	for owner_id in body.get_shape_owners():
		if not body.is_shape_owner_disabled(owner_id):
			count += 1
	# Godot takes a disabled body out of physics, unless its disable mode keeps it there.
	var is_there := body.can_process() or PhysicsServer3D.body_get_space(body.get_rid()).is_valid()
	return (SOLID if count and is_there else 0) | (ONE_SHAPE if count == 1 else 0)

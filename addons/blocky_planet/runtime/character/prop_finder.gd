extends RefCounted
## Asks the engine what is near characters, apart from planets and round characters.
##
## No layer tells a planet's colliders from props, so it learns their RIDs as it meets them.
## The layouts and the bits are those of blocky_planet/npcs/motion/exchange.py.

enum { PROPS_NEAR = 1, PROPS_AHEAD = 2, MOVERS_NEAR = 4 }

const PLANET_GROUP := &"blocky_planets"
const LOOK_SIZE := 3
## In metres. The colliders for a character are built while it covers this.
const AHEAD := 3.0
const RADII_IN_A_METRE := 4.0
const MOST_HITS := 8
## Colliders come and go, so what was learnt is forgotten when it has grown to this.
const MOST_LEARNT := 2048

var _world: World3D
var _characters: Dictionary[int, RID] = {}
var _spheres: Dictionary[int, SphereShape3D] = {}
var _for_props := Search.new()
var _for_movers := Search.new()


class Search:
	var query := PhysicsShapeQueryParameters3D.new()
	var learnt: Array[RID] = []
	var is_stale := true


func _init(world: World3D) -> void:
	_world = world


## An invalid RID makes the character count as a prop again.
func leave_out(slot: int, character: RID) -> void:
	if character.is_valid():
		_characters[slot] = character
	else:
		_characters.erase(slot)
	_for_props.is_stale = true
	_for_movers.is_stale = true


## Gives the bits of what each look has found.
func look(looks: PackedVector3Array) -> PackedInt64Array:
	var answers := PackedInt64Array()
	for first in range(0, looks.size(), LOOK_SIZE):
		var mask := int(looks[first + 2].x) << 16 | int(looks[first + 2].y)
		answers.append(find(looks[first + 1], looks[first].z, mask, int(looks[first].y)))
	return answers


func find(center: Vector3, radius: float, mask: int, wanted: int) -> int:
	var found := 0
	if wanted & MOVERS_NEAR and _meets(_for_movers, center, radius, mask):
		found |= MOVERS_NEAR
	if wanted & PROPS_AHEAD:
		if not _meets(_for_props, center, radius + AHEAD, mask):
			return found
		found |= PROPS_AHEAD
	if wanted & PROPS_NEAR and _meets(_for_props, center, radius, mask):
		found |= PROPS_NEAR
	return found


func _meets(search: Search, center: Vector3, radius: float, mask: int) -> bool:
	var query := search.query
	query.shape = _sphere(radius)
	query.transform = Transform3D(Basis.IDENTITY, center)
	query.collision_mask = mask
	if search.learnt.size() > MOST_LEARNT:
		search.learnt.clear()
		search.is_stale = true
	while true:
		if search.is_stale:
			var left_out := search.learnt.duplicate()
			left_out.append_array(_characters.values())
			query.exclude = left_out
			search.is_stale = false
		var hits := _world.direct_space_state.intersect_shape(query, MOST_HITS)
		if hits.is_empty():
			return false
		for hit in hits:
			if _counts(search, hit.collider, hit.rid):
				return true
			if not search.is_stale or search.learnt.back() != hit.rid:
				search.learnt.append(hit.rid)
			search.is_stale = true
	return false


func _counts(search: Search, collider: Object, rid: RID) -> bool:
	if collider is Node and collider.is_in_group(PLANET_GROUP):
		return false
	if search == _for_props or collider is RigidBody3D or collider is SoftBody3D:
		return true
	return PhysicsServer3D.body_get_mode(rid) != PhysicsServer3D.BODY_MODE_STATIC


func _sphere(radius: float) -> SphereShape3D:
	var size := ceili(radius * RADII_IN_A_METRE)
	if size not in _spheres:
		_spheres[size] = SphereShape3D.new()
		_spheres[size].radius = size / RADII_IN_A_METRE
	return _spheres[size]

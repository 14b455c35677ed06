extends SceneTree
## Prints the shortest times that the planet and Jolt take for the same rays,
## and how their answers compare.
##
## Rays start 1 to 3 m over dry land and go any way. Half are short, and half long.

const RAYS := 20000
const ROUNDS := 9
const SHORT := 8.0
const LONG := 64.0
const SPREAD := 24.0
const GROUND_RADIUS := 64.0
## Colliders are flat where the blocks' tops are curved.
const TOLERANCE := 0.05

var _origins := PackedVector3Array()
var _directions := PackedVector3Array()
var _lengths := PackedFloat32Array()


func _initialize() -> void:
	await process_frame
	var planet: Node3D = load("res://addons/blocky_planet/nodes/blocky_planet.py").new()
	root.add_child(planet)
	var site: Vector3 = planet.spawn_point(Vector3.BACK)
	_aim(planet, site)
	for x in range(-1, 2):
		for y in range(-1, 2):
			for z in range(-1, 2):
				planet.prepare_ground(site + Vector3(x, y, z) * GROUND_RADIUS * 0.5, GROUND_RADIUS)
	await physics_frame
	await physics_frame
	var result := {"rays": RAYS, "ours": INF, "jolt": INF, "hits": 0, "agreeing": 0}
	var ours: Dictionary
	var theirs: PackedVector3Array
	for _round in ROUNDS:
		var start := Time.get_ticks_usec()
		ours = planet.raycast_many(_origins, _directions, _lengths)
		var middle := Time.get_ticks_usec()
		theirs = _cast_in_jolt(planet.get_world_3d().direct_space_state)
		result.jolt = minf(result.jolt, (Time.get_ticks_usec() - middle) / 1e6)
		result.ours = minf(result.ours, (middle - start) / 1e6)
	for ray in RAYS:
		var is_hit := is_finite(ours.distances[ray])
		result.hits += int(is_hit)
		if is_hit:
			result.agreeing += int(theirs[ray].distance_to(ours.positions[ray]) < TOLERANCE)
		else:
			result.agreeing += int(not theirs[ray].is_finite())
	print("RESULT ", JSON.stringify(result))
	planet.free()
	quit()


func _aim(planet: Node3D, site: Vector3) -> void:
	seed(1)
	var ground: Vector3
	for ray in RAYS:
		if ray % 20 == 0:
			ground = planet.surface_point(site + _any_direction() * SPREAD)
		_origins.append(ground + ground.normalized() * randf_range(1.0, 3.0))
		_directions.append(_any_direction())
		_lengths.append(LONG if ray & 1 else SHORT)


func _any_direction() -> Vector3:
	return Vector3(randfn(0.0, 1.0), randfn(0.0, 1.0), randfn(0.0, 1.0)).normalized()


func _cast_in_jolt(space: PhysicsDirectSpaceState3D) -> PackedVector3Array:
	var positions := PackedVector3Array()
	positions.resize(RAYS)
	var query := PhysicsRayQueryParameters3D.new()
	for ray in RAYS:
		var origin := _origins[ray]
		query.from = origin
		query.to = origin + _directions[ray] * _lengths[ray]
		var hit := space.intersect_ray(query)
		positions[ray] = Vector3.INF if hit.is_empty() else hit.position
	return positions

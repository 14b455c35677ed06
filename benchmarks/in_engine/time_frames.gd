extends SceneTree
## Times whole frames of flight.py, paced at 60 a second by the clock,
## so that the workers have to keep up.

const FRAME_USEC := 16667
const SPEED := 40.0
const FLIGHT_FRAMES := 900
const NEAR := 64.0
const BLAST_RADIUS := 32.0
const BLASTS := 3
const DIGS := 5

var _flight: Node
var _planet: Node3D
var _character: CharacterBody3D
var _began := 0


func _initialize() -> void:
	await process_frame
	_flight = load("res://benchmarks/in_engine/flight.py").new()
	root.add_child(_flight)
	_planet = _flight.get_planet()
	_character = _flight.get_character()
	var route: PackedVector3Array = _flight.route(FLIGHT_FRAMES + 120, SPEED / 60.0)
	var result := {"view_distance": _planet.view_distance}
	result.merge(await _fly(route))
	result.merge(await _blast(route))
	result.merge(await _dig(route))
	print("RESULT ", JSON.stringify(result))
	_flight.free()
	quit()


## Ends a frame, waits out the rest of its time, and gives the milliseconds for which it was busy.
func _frame() -> float:
	await process_frame
	var busy := Time.get_ticks_usec() - _began
	OS.delay_usec(maxi(FRAME_USEC - busy, 1))
	_began = Time.get_ticks_usec()
	return busy / 1000.0


func _stand_at(place: Vector3) -> void:
	_character.teleport(place)
	_planet.frame_budget_ms = 12.0
	while _planet.load_progress() < 1.0:
		await _frame()
	_planet.frame_budget_ms = 2.0
	for _rest in 30:
		await _frame()


func _fly(route: PackedVector3Array) -> Dictionary:
	await _stand_at(route[0])
	_character.teleport(route[0])
	_character.thrusting = true
	await _frame()
	var times := []
	var gaps := 0
	var least_loaded := 1.0
	for step in FLIGHT_FRAMES:
		_character.velocity = ((route[step + 1] - _character.position) * 60.0).limit_length(1.5 * SPEED)
		times.append(await _frame())
		gaps += int(not _planet.is_ready_at(route[step + int(NEAR / SPEED * 60.0)]))
		least_loaded = minf(least_loaded, _planet.load_progress())
		_began = Time.get_ticks_usec()
	_character.thrusting = false
	var speed := route[0].distance_to(_character.position) * 60.0 / FLIGHT_FRAMES
	return {"flight_ms": times, "speed": speed, "frames_with_gaps": gaps, "least_loaded": least_loaded}


## The character stands on the rim, where the crater cuts through the most of its colliders.
func _blast(route: PackedVector3Array) -> Dictionary:
	var times := []
	for index in BLASTS:
		var step := FLIGHT_FRAMES - 130 * index
		await _stand_at(_planet.surface_point(route[step]))
		var center: Vector3 = _planet.surface_point(route[step - int((BLAST_RADIUS + 3) / SPEED * 60.0)])
		_began = Time.get_ticks_usec()
		_planet.blast(center, BLAST_RADIUS, 16.0, true)
		var frames := [await _frame()]
		while _planet.is_editing() or not _flight.is_settled():
			frames.append(await _frame())
		assert(_planet.get_block(center * (1.0 - 8.0 / center.length())) in ["air", "water"])
		times.append(frames)
	return {"blast_ms": times}


## Each dig follows a jump to new ground, while most of the view is still to be loaded.
func _dig(route: PackedVector3Array) -> Dictionary:
	var counts := []
	var most_loaded := 0.0
	for index in DIGS:
		var ground: Vector3 = _planet.spawn_point(route[0].rotated(Vector3.RIGHT, 0.5 + index))
		var up := ground.normalized()
		_character.teleport(ground + up.cross(Vector3.RIGHT).normalized() * 3.0 + up)
		await _frame()
		while not _planet.is_ready_at(ground):
			await _frame()
		var meshes := _meshes_near(ground)
		var ray := PhysicsRayQueryParameters3D.create(ground + up * 0.4, ground - up * 0.4)
		ray.exclude = [_character.get_rid()]
		var space := _planet.get_world_3d().direct_space_state
		assert(not space.intersect_ray(ray).is_empty())
		_planet.set_block(ground - up * 0.5, "air")
		var frames := 0
		while space.intersect_ray(ray) or meshes.keys().all(func(it): return it.mesh == meshes[it]):
			await _frame()
			frames += 1
		counts.append(frames)
		most_loaded = maxf(most_loaded, _planet.load_progress())
	return {"edit_frames": counts, "most_loaded_at_edit": most_loaded}


func _meshes_near(point: Vector3) -> Dictionary:
	var meshes := {}
	for node: MeshInstance3D in _planet.find_children("*", "MeshInstance3D", true, false):
		if node.mesh and node.global_position.distance_to(point) < 20.0:
			meshes[node] = node.mesh
	return meshes

extends SceneTree
## Prints the median time to move one hint, on one level with few hints and then with many.

const WALLS := 20
const HINTS_A_WALL := 100
const MOVES := 41


func _initialize() -> void:
	await process_frame
	var region := NavigationRegion3D.new()
	root.add_child(region)
	_add_box(region, Vector3(50, -0.5, 40), Vector3(110, 1, 90))
	for wall in WALLS:
		_add_box(region, Vector3(50, 1, wall * 4), Vector3(101, 2, 0.5))
	var navmesh := NavigationMesh.new()
	navmesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	region.navigation_mesh = navmesh
	region.bake_navigation_mesh(false)
	var few_ms: float = await _time_moves(region, 1)
	var many_ms: float = await _time_moves(region, HINTS_A_WALL)
	print("RESULT ", JSON.stringify({"few_ms": few_ms, "many_ms": many_ms}))
	region.free()
	quit()


func _add_box(parent: Node, place: Vector3, size: Vector3) -> void:
	var body := StaticBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	body.position = place
	body.add_child(shape)
	parent.add_child(body)


## Every fifth hint is an area, and the moved ones are of both kinds.
func _time_moves(region: Node, hints_a_wall: int) -> float:
	var map := CoverMap.new()
	region.add_child(map)
	for index in WALLS * hints_a_wall:
		var hint := CoverHint.new()
		hint.mode = CoverHint.ADD if index % 5 else CoverHint.PREFER
		hint.position = Vector3(index % hints_a_wall, 0, floori(float(index) / hints_a_wall) * 4 + 0.8)
		map.add_child(hint)
	map.bake()
	var times: Array[float] = []
	for move in MOVES:
		await process_frame
		while map.is_busy():
			await process_frame
		var hint: CoverHint = map.get_child(move % WALLS)
		var start := Time.get_ticks_usec()
		hint.position.x += 0.1
		map.is_busy()
		assert(map.check_hint(hint).problem == "")
		assert("out of date" in map.call("_get_configuration_warnings")[0])
		times.append((Time.get_ticks_usec() - start) / 1000.0)
	map.free()
	times.sort()
	return times[MOVES >> 1]

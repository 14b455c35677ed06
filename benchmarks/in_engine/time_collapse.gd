extends SceneTree
## Times whole frames after some edits, with collapse on and then off, paced at 60 a second.

const FRAME_USEC := 16667
const LEAST_FRAMES := 90
const DIGS := 200

var _planet: Node3D
var _ground: Transform3D
var _began := 0
var _pieces := 0


func _initialize() -> void:
	await process_frame
	_planet = load("res://addons/blocky_planet/nodes/blocky_planet.py").new()
	_planet.radius = 800
	_planet.view_distance = 96
	_planet.water_flows = false
	_planet.add_child(load("res://addons/blocky_planet/nodes/radial_gravity.py").new())
	_planet.piece_landed.connect(func(_position: Vector3, _count: int) -> void: _pieces += 1)
	root.add_child(_planet)
	var place: Vector3 = _planet.spawn_point(Vector3(0.05, 1, 0.02))
	_ground = Transform3D(Basis(Quaternion(Vector3.UP, place.normalized())), place)
	var camera := Camera3D.new()
	root.add_child(camera)
	camera.position = _ground * Vector3(0, 10, 40)
	_box(Vector3(0, 30, 0), Vector3(70, 60, 70), "air")
	_box(Vector3(0, -3, 0), Vector3(70, 6, 70), "stone")
	var result := {"idle": await _compare(func() -> void: pass), "digs": await _time_digs()}

	for index in 100:
		var post := Vector3(index % 10 * 5 - 22, 0, floori(index / 10.0) * 5 - 22)
		_box(post + Vector3(0, 3, 0), Vector3(1.5, 6, 1.5), "planks")
		_box(post + Vector3(0, 7.5, 0), Vector3(3, 3, 3), "bricks")
	result["hundred"] = await _compare(_box.bind(Vector3(0, 3, 0), Vector3(56, 5, 56), "air"))
	_box(Vector3(0, 30, 0), Vector3(70, 60, 70), "air")
	_box(Vector3(0, 21, 0), Vector3(13, 42, 13), "bricks")
	result["tower"] = await _compare(_planet.blast.bind(_ground * Vector3(0, 1, 0), 12, 100, true))
	_box(Vector3(0, 30, 0), Vector3(70, 60, 70), "air")
	result["sand"] = await _compare(_box.bind(Vector3(0, 14, 0), Vector3(20, 20, 20), "sand"))
	result["blast"] = await _compare(_planet.blast.bind(_ground * Vector3(0, -45, 0), 68, 1e3, true))
	print("RESULT ", JSON.stringify(result))
	_planet.free()
	quit()


func _box(center: Vector3, size: Vector3, block: String) -> void:
	_planet.fill_box(_ground * center, size, block, _ground.basis, true)


## Ends a frame, waits out the rest of its time, and gives the milliseconds for which it was busy.
func _frame() -> float:
	await process_frame
	var busy := Time.get_ticks_usec() - _began
	OS.delay_usec(maxi(FRAME_USEC - busy, 1))
	_began = Time.get_ticks_usec()
	return busy / 1000.0


func _rest() -> void:
	_planet.finish_edits()
	_planet.frame_budget_ms = 12.0
	while _planet.load_progress() < 1.0 or _planet.is_collapsing():
		await _frame()
	for _turn in 45:
		await _frame()
	_planet.frame_budget_ms = 2.0


## With collapse off, it times as many frames as that took to end.
func _compare(edit: Callable) -> Dictionary:
	var result := {"on_ms": [], "off_ms": []}
	_pieces = 0
	for is_on: bool in [true, false]:
		await _rest()
		var times: Array = result["on_ms" if is_on else "off_ms"]
		var count := func(change: Object) -> void: result["blocks"] = change.get_count()
		if not is_on:
			_planet.blocks_edited.connect(count, CONNECT_ONE_SHOT)
		_planet.collapse = is_on
		_began = Time.get_ticks_usec()
		edit.call()
		while times.size() < maxi(LEAST_FRAMES, result["on_ms"].size()) or _planet.is_collapsing():
			times.append(await _frame())
		if edit.get_method() in [&"_box", &"blast"]:
			_planet.undo()
		_planet.collapse = false
		if _planet.blocks_edited.is_connected(count):
			_planet.blocks_edited.disconnect(count)
	result["pieces"] = _pieces
	return result


func _time_digs() -> Dictionary:
	var result := {"on_us": [], "off_us": []}
	for index in DIGS:
		_planet.collapse = index % 2 == 0
		var place := _ground * Vector3(index % 20 * 2 - 20, -0.5, floori(index / 20.0) * 2)
		var start := Time.get_ticks_usec()
		_planet.set_block(place, "air")
		result["on_us" if _planet.collapse else "off_us"].append(Time.get_ticks_usec() - start)
		await _frame()
	_planet.collapse = false
	_box(Vector3(0, -3, 0), Vector3(70, 6, 70), "stone")
	return result

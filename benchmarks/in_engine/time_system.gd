extends SceneTree
## Times whole frames of stroll.py, alone and in a system by turns, paced at 60 a second.

const FRAME_USEC := 16667
const ROUNDS := 3
const FRAMES := 300


func _initialize() -> void:
	await process_frame
	var result := {"single": [], "system": []}
	for _round in ROUNDS:
		for kind: String in result:
			result[kind].append(await _time(kind == "system"))
	print("RESULT ", JSON.stringify(result))
	quit()


func _time(has_moons: bool) -> Array:
	var stroll: Node = load("res://benchmarks/in_engine/stroll.py").new()
	root.add_child(stroll)
	stroll.build(has_moons)
	while not stroll.is_loaded():
		await process_frame
		OS.delay_usec(2000)
	stroll.walk()
	var times := []
	for _frame in FRAMES:
		var began := Time.get_ticks_usec()
		await process_frame
		var busy := Time.get_ticks_usec() - began
		times.append(busy / 1000.0)
		OS.delay_usec(maxi(FRAME_USEC - busy, 1))
	stroll.free()
	return times

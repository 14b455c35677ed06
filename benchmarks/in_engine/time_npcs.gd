extends SceneTree
## Prints the mean time of a whole frame of battle.py, in milliseconds.

const FRAMES_TO_SETTLE := 240
const FRAMES := 900


func _initialize() -> void:
	await process_frame
	var battle: Node = load("res://benchmarks/in_engine/battle.py").new()
	root.add_child(battle)
	for _frame in FRAMES_TO_SETTLE:
		await process_frame
	var start := Time.get_ticks_usec()
	for _frame in FRAMES:
		await process_frame
	var frame_ms := (Time.get_ticks_usec() - start) / 1000.0 / FRAMES
	print("RESULT ", JSON.stringify({"frame_ms": frame_ms, "losses": battle.losses()}))
	battle.free()
	quit()

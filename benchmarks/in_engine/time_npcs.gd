extends SceneTree
## Prints the mean time of a whole frame of battle.py, and how much fighting there was.
## The numbers of NPCs may follow `--` on the command line.

const COUNTS := ["100", "1000"]
const FRAMES_TO_SETTLE := 300
const FRAMES := 900
const FRAME_USEC := 16667


func _initialize() -> void:
	await process_frame
	var results := {}
	var asked := OS.get_cmdline_user_args()
	for count: String in asked if asked else PackedStringArray(COUNTS):
		var battle: Node = load("res://benchmarks/in_engine/battle.py").new(int(count))
		root.add_child(battle)
		await _play(FRAMES_TO_SETTLE)
		var before: Dictionary = battle.tally()
		var frame_ms := await _play(FRAMES)
		var result: Dictionary = battle.tally()
		for key: String in ["shots", "losses", "thread_ms"]:
			result[key] -= before[key]
		result.thread_ms /= FRAMES
		results[count] = result.merged({"frame_ms": frame_ms, "seconds": FRAMES / 60.0})
		battle.free()
	print("RESULT ", JSON.stringify(results))
	quit()


## Waits out the rest of each frame, uncounted, so that workers get as much time as in play.
func _play(frames: int) -> float:
	var total := 0
	for _frame in frames:
		var start := Time.get_ticks_usec()
		await process_frame
		var spent := Time.get_ticks_usec() - start
		total += spent
		OS.delay_usec(maxi(FRAME_USEC - spent, 0))
	return total / 1000.0 / frames

extends SceneTree
## Prints the shortest frame, in microseconds a node, for each language's mover.

const NODES := 5000
const ROUNDS := 5
const FRAMES := 20


func _initialize() -> void:
	physics_interpolation = false
	var best := {"py": INF, "gd": INF}
	for _round in ROUNDS:
		for language: String in best:
			var script: Script = load("res://benchmarks/in_engine/mover." + language)
			var group := Node.new()
			for _node in NODES:
				group.add_child(script.new())
			root.add_child(group)
			await process_frame
			for _frame in FRAMES:
				var start := Time.get_ticks_usec()
				await process_frame
				best[language] = minf(best[language], float(Time.get_ticks_usec() - start) / NODES)
			group.free()
	print("RESULT ", JSON.stringify(best))
	quit()

extends SceneTree
## Prints the best round of planet_chunks.py and of plain_chunks.gd:
## seconds, chunks with faces, and quads.

const PlainChunks := preload("plain_chunks.gd")
const ROUNDS := 5
const STACKS_A_SIDE := 10


func _initialize() -> void:
	await process_frame
	var best := {"ours": {"seconds": INF}, "plain": {"seconds": INF}}
	for _round in ROUNDS:
		var ours: Node3D = load("res://benchmarks/in_engine/planet_chunks.py").new()
		var plain := PlainChunks.new()
		root.add_child(ours)
		root.add_child(plain)
		var results := {"ours": ours.build()}
		var start: float = ours.clock()
		plain.build(STACKS_A_SIDE)
		results.plain = {"seconds": ours.clock() - start, "chunks": plain.chunks, "quads": plain.quads}
		for side: String in best:
			if results[side].seconds < best[side].seconds:
				best[side] = results[side]
		ours.free()
		plain.free()
	print("RESULT ", JSON.stringify(best))
	quit()

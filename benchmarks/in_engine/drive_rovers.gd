extends SceneTree
## Runs rovers.py, which prints how its rovers fared, and quits.


func _initialize() -> void:
	await process_frame
	root.add_child(load("res://benchmarks/in_engine/rovers.py").new())

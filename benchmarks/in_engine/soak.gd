extends SceneTree
## Runs soaker.py, which plays the demo and quits.


func _initialize() -> void:
	await process_frame
	root.add_child(load("res://benchmarks/in_engine/soaker.py").new())

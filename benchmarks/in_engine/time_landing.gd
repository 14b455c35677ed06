extends SceneTree
## Runs landing.py, which prints what it took to reach the ground, and quits.


func _initialize() -> void:
	await process_frame
	root.add_child(load("res://benchmarks/in_engine/landing.py").new())

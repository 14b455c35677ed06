extends SceneTree
## Opens the demo as Godot would, and prints a line once the player can walk on drawn ground.


func _initialize() -> void:
	await process_frame
	var main: Node = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(main)
	var demo: Node = main.get_child(0)
	while not demo.is_loaded:
		await process_frame
	while not demo.get_node("Player").is_on_floor():
		await physics_frame
	print("READY")
	quit()

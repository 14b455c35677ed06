extends SceneTree
## Plays the starter project through its input actions, and prints what happened.


func _initialize() -> void:
	var main: Node = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(main)
	var player: CharacterBody3D = main.get_node("Player")
	var npc: CharacterBody3D = main.get_node("Npc")
	var evaluator := npc.get_node("CoverEvaluator")
	var planet := main.get_node("Planet")
	var camera := main.get_node("Camera")
	await _steps(30)
	print("> stands: ", player.is_on_floor() and npc.is_on_floor())

	var npc_start := npc.global_position
	var deadline := Time.get_ticks_msec() + 60_000
	while not _has_arrived(npc, evaluator.get_reserved()) and Time.get_ticks_msec() < deadline:
		await _steps(10)
	var has_moved := npc_start.distance_to(npc.global_position) > 1
	print("> hides: ", has_moved and evaluator.is_safe_from(player.global_position))
	while main.has_node("Loading") and Time.get_ticks_msec() < deadline:
		await _steps(10)
	print("> shows: ", not main.has_node("Loading") and planet.frame_budget_ms == 2.0)

	var start := player.global_position
	await _hold("move_forward", 30)
	print("> walks: ", (player.global_position - start).dot(camera.get_direction()) > 1)
	camera.look(Vector2(0, -15))
	await _steps(20)
	var hit: Dictionary = planet.raycast(camera.get_look_at_point(), camera.get_direction(), 8)
	await _hold("place", 3)
	print("> places: ", planet.get_block(hit.adjacent))
	await _hold("dig", 3)
	print("> digs: ", planet.get_block(hit.adjacent))
	quit()


func _has_arrived(npc: Node3D, point: Dictionary) -> bool:
	return not point.is_empty() and npc.global_position.distance_to(point.position) < 0.4


func _hold(action: String, steps: int) -> void:
	Input.action_press(action)
	await _steps(steps)
	Input.action_release(action)


func _steps(count: int) -> void:
	for step in count:
		await physics_frame

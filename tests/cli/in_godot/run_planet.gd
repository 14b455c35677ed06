extends Node3D
## A planet, character and camera from GDScript alone, with no input actions and without Jolt.


func _ready() -> void:
	var planet := BlockyPlanet.new()
	planet.radius = 32
	planet.add_child(RadialGravity.new())
	add_child(planet)
	var character := PlanetCharacter.new()
	add_child(character)
	var camera := PhysicalCamera.new()
	camera.target = character
	add_child(camera)
	var ground: Vector3 = planet.spawn_point(Vector3.DOWN)
	character.teleport(ground + ground.normalized() * 2)
	await _steps(90)
	print("> lands: ", character.is_on_floor() and character.position.distance_to(ground) < 0.5)
	planet.fill_sphere(ground, 4, "air")
	await _steps(90)
	print("> falls: ", character.position.length() < ground.length() - 2)
	var start := character.position
	character.move_input = Vector2(0, 1)
	character.jump()
	await _steps(30)
	print("> moves: ", character.position.distance_to(start) > 0.5)
	print("> follows: ", camera.position.distance_to(character.position) < 8)
	print("> ", load("res://addons/own/uses_packages.py").new().greeting())
	get_tree().quit()


func _steps(count: int) -> void:
	for step in count:
		await get_tree().physics_frame

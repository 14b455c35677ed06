extends Node3D
## A small mining game: dig for rubies, keep them in the chest, and bring the tower down.

var pack := {}
var drops: Array[Node] = []

@onready var planet: BlockyPlanet = $Planet
@onready var player: PlanetCharacter = $Player
@onready var camera: PhysicalCamera = $Camera
@onready var hut := plot(Vector3(-4, 0, -7))
@onready var tower := plot(Vector3(6, 0, -12))


func _ready() -> void:
	if not planet.is_from_save():
		build()
	pack = planet.saved_state.get_or_add("pack", {})
	planet.blocks_edited.connect(drop_blocks)
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


## Gives the cell on the ground near a point, with the axes of its blocks.
func plot(point: Vector3) -> Transform3D:
	return planet.get_block_transform(planet.surface_point(point - planet.position) + Vector3.UP / 2)


func build() -> void:
	planet.fill_box(hut * Vector3(0, 1, 0), Vector3(5, 5, 5), "planks", hut.basis)
	planet.fill_box(hut * Vector3(0, 1, 0), Vector3(3, 3, 3), "air", hut.basis)
	planet.set_block(hut * Vector3(0, 1, 2), "air")
	planet.set_block(hut * Vector3(0, 0, 2), "door", {"facing": Vector3.FORWARD})
	planet.set_block(hut * Vector3(0, 0, -1), "chest", {"facing": Vector3.BACK})
	planet.set_block(hut * Vector3(1, 0, -1), "torch")
	planet.fill_box(tower * Vector3(0, 2, 0), Vector3(1, 8, 1), "log", tower.basis)
	planet.fill_box(tower * Vector3(0, 7, 0), Vector3(3, 3, 3), "stone_bricks", tower.basis)


func _physics_process(_delta: float) -> void:
	player.move_input = Input.get_vector("move_left", "move_right", "move_back", "move_forward")
	if Input.is_action_pressed("jump"):
		player.jump()
	for drop in drops.duplicate():
		if drop.position.distance_to(player.position) < 2:
			pack[drop.get_meta("block")] = pack.get(drop.get_meta("block"), 0) + 1
			drops.erase(drop)
			drop.queue_free()
	$Pack.text = "Left click digs  ·  Right click opens  ·  F blasts\nYou carry %s" % pack


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion:
		camera.look(event.screen_relative * Vector2(0.14, -0.14))
	elif event.is_action_pressed("ui_cancel"):
		get_tree().quit()
	elif event.is_pressed():
		var hit := planet.raycast(camera.get_look_at_point(), camera.get_direction(), 20.0, true)
		if hit and event.is_action_pressed("dig"):
			planet.set_block(hit.center, "air")
		elif hit and event.is_action_pressed("blast"):
			planet.blast(hit.position, 3.0)
		elif hit and event.is_action_pressed("place"):
			use(hit.center)


## Swings a door, or swaps what the player carries with what a chest holds.
func use(block: Vector3) -> void:
	var state := planet.get_block_state(block)
	if state.has("open"):
		planet.set_block_state(block, {"open": not state.open})
	elif planet.get_block(block) == "chest":
		var held := planet.get_block_data(block)
		planet.set_block_data(block, pack)
		pack.assign(held)


func drop_blocks(edit: PlanetEdit) -> void:
	if edit.cause not in ["set", "blast"]:
		return
	var places := edit.get_positions()
	var before := edit.get_old_names()
	var now := edit.get_new_names()
	for index in edit.get_count():
		var held := edit.get_old_data(index)
		for item: String in held:
			pack[item] = pack.get(item, 0) + held[item]
		if now[index] == "air" and edit.get_old_state(index).get("part") != "upper":
			if edit.cause == "set" or before[index] == "ruby":
				add_drop(before[index], places[index])


func add_drop(block: String, place: Vector3) -> void:
	var drop: RigidBody3D = preload("drop.tscn").instantiate()
	drop.position = place
	drop.set_meta("block", block)
	drop.get_node("Picture").texture = planet.block_texture(block)
	add_child(drop)
	drops.append(drop)

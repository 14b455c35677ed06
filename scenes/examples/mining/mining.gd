extends Node3D
## A small mining game: dig for rubies, keep them in the chest, and bring the tower down.

const HUT := Vector3(-5, -0.8, -7)
const TOWER := Vector3(4, 0.5, -12)

var pack := {}
var drops: Array[Node] = []

@onready var planet: BlockyPlanet = $Planet
@onready var player: PlanetCharacter = $Player
@onready var camera: PhysicalCamera = $Camera


func _ready() -> void:
	if not planet.is_from_save():
		build()
	pack = planet.saved_state.get_or_add("pack", {})
	planet.blocks_edited.connect(drop_blocks)
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


## Walks from block to block, since on a sphere they are not exactly a metre wide.
func cell(start: Vector3, offset: Vector3i) -> Vector3:
	for axis in 3:
		for _step in absi(offset[axis]):
			start = planet.get_block_neighbor(start, Basis()[axis] * signi(offset[axis]))
	return start


func build() -> void:
	for x in range(-2, 3):
		for z in range(-2, 3):
			var is_wall := maxi(absi(x), absi(z)) == 2
			for y in range(-1, 3):
				var block := "cobblestone" if y < 0 else "planks" if is_wall else "air"
				planet.set_block(cell(HUT, Vector3i(x, y, z)), block)
			planet.set_block(cell(HUT, Vector3i(x, 3, z)), "brick_slab" if is_wall else "bricks")
			if not is_wall:
				planet.set_block(cell(TOWER, Vector3i(x, 11, z)), "planks")
				planet.set_block(cell(TOWER, Vector3i(x, 12, z)), "fence" if x or z else "lamp")
	for y in range(-2, 11):
		planet.set_block(cell(TOWER, Vector3i(0, y, 0)), "stone_bricks")
	planet.set_block(cell(HUT, Vector3i(0, 1, 2)), "air")
	planet.set_block(cell(HUT, Vector3i(0, 0, 2)), "door", {"facing": Vector3.FORWARD})
	planet.set_block(cell(HUT, Vector3i(0, 0, -1)), "chest", {"facing": Vector3.BACK})
	planet.set_block(cell(HUT, Vector3i(1, 0, -1)), "torch")


func _physics_process(_delta: float) -> void:
	player.move_input = Input.get_vector("move_left", "move_right", "move_back", "move_forward")
	if Input.is_action_pressed("jump"):
		player.jump()
	for drop in drops.duplicate():
		if drop.position.distance_to(player.position) < 3:
			pack[drop.get_meta("block")] = pack.get(drop.get_meta("block"), 0) + 1
			drops.erase(drop)
			drop.queue_free()
	$Pack.text = "Left click digs  ·  Right click opens  ·  F blasts\n"
	for item: String in pack:
		$Pack.text += "\n%d %s" % [pack[item], item]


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

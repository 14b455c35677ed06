extends Node3D
## Chunks as a Godot programmer would make them: FastNoiseLite, hidden-face culling and SurfaceTool.

enum { AIR, GRASS, DIRT, STONE }

const SIZE := 16
## A chunk's blocks come with a border of its neighbours', so that culling needs no bounds checks.
const PADDED := SIZE + 2
const STEP_Z := PADDED
const STEP_X := PADDED * PADDED
const CHUNKS_HIGH := 3
const CAVE_THRESHOLD := 0.55
const TILE := 0.25

const NORMALS: PackedVector3Array = [
	Vector3.BACK, Vector3.RIGHT, Vector3.FORWARD, Vector3.LEFT, Vector3.UP, Vector3.DOWN
]
const CORNERS: PackedVector3Array = [
	Vector3(0, 1, 1), Vector3(1, 1, 1), Vector3(1, 0, 1), Vector3(0, 0, 1),
	Vector3(1, 1, 1), Vector3(1, 1, 0), Vector3(1, 0, 0), Vector3(1, 0, 1),
	Vector3(1, 1, 0), Vector3(0, 1, 0), Vector3(0, 0, 0), Vector3(1, 0, 0),
	Vector3(0, 1, 0), Vector3(0, 1, 1), Vector3(0, 0, 1), Vector3(0, 0, 0),
	Vector3(0, 1, 0), Vector3(1, 1, 0), Vector3(1, 1, 1), Vector3(0, 1, 1),
	Vector3(1, 0, 0), Vector3(0, 0, 0), Vector3(0, 0, 1), Vector3(1, 0, 1),
]

var chunks := 0
var quads := 0
var _hills := FastNoiseLite.new()
var _caves := FastNoiseLite.new()
var _material := StandardMaterial3D.new()
var _surface := SurfaceTool.new()
var _vertices := 0


func _init() -> void:
	_hills.frequency = 0.012
	_hills.fractal_octaves = 4
	_caves.frequency = 0.05
	_caves.fractal_type = FastNoiseLite.FRACTAL_NONE


## Makes and shows a square of so many stacks of chunks a side.
func build(side: int) -> void:
	var heights := PackedInt32Array()
	heights.resize(PADDED * PADDED)
	for stack_x in side:
		for stack_z in side:
			var highest := _survey(stack_x * SIZE, stack_z * SIZE, heights)
			for level in CHUNKS_HIGH:
				var corner := Vector3i(stack_x, level, stack_z) * SIZE
				if corner.y < highest:
					_show(corner, _generate(corner, heights))


func _survey(first_x: int, first_z: int, heights: PackedInt32Array) -> int:
	var highest := 0
	for x in PADDED:
		for z in PADDED:
			var height := int(24.0 + 20.0 * _hills.get_noise_2d(first_x + x - 1, first_z + z - 1))
			heights[x * PADDED + z] = height
			highest = maxi(highest, height)
	return highest


func _generate(corner: Vector3i, heights: PackedInt32Array) -> PackedByteArray:
	var blocks := PackedByteArray()
	blocks.resize(PADDED * PADDED * PADDED)
	var bottom := corner.y - 1
	for x in PADDED:
		var world_x := float(corner.x + x - 1)
		for z in PADDED:
			var world_z := float(corner.z + z - 1)
			var ground := heights[x * PADDED + z] - bottom
			var run := x * STEP_X + z * STEP_Z
			for y in mini(ground, PADDED):
				if _caves.get_noise_3d(world_x, bottom + y, world_z) < CAVE_THRESHOLD:
					blocks[run + y] = STONE if y < ground - 4 else DIRT if y < ground - 1 else GRASS
	return blocks


func _show(corner: Vector3i, blocks: PackedByteArray) -> void:
	_surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	_vertices = 0
	for x in SIZE:
		for z in SIZE:
			var run := (x + 1) * STEP_X + (z + 1) * STEP_Z + 1
			for y in SIZE:
				var index := run + y
				var block := blocks[index]
				if block == AIR:
					continue
				if blocks[index + STEP_Z] == AIR:
					_add_face(0, Vector3(x, y, z), block)
				if blocks[index + STEP_X] == AIR:
					_add_face(1, Vector3(x, y, z), block)
				if blocks[index - STEP_Z] == AIR:
					_add_face(2, Vector3(x, y, z), block)
				if blocks[index - STEP_X] == AIR:
					_add_face(3, Vector3(x, y, z), block)
				if blocks[index + 1] == AIR:
					_add_face(4, Vector3(x, y, z), block)
				if blocks[index - 1] == AIR:
					_add_face(5, Vector3(x, y, z), block)
	if _vertices == 0:
		return
	_surface.set_material(_material)
	var instance := MeshInstance3D.new()
	instance.mesh = _surface.commit()
	instance.position = corner
	add_child(instance)
	chunks += 1
	quads += _vertices >> 2


func _add_face(direction: int, place: Vector3, block: int) -> void:
	var left := block * TILE
	var first := 4 * direction
	_surface.set_normal(NORMALS[direction])
	_surface.set_uv(Vector2(left, 0.0))
	_surface.add_vertex(place + CORNERS[first])
	_surface.set_uv(Vector2(left + TILE, 0.0))
	_surface.add_vertex(place + CORNERS[first + 1])
	_surface.set_uv(Vector2(left + TILE, 1.0))
	_surface.add_vertex(place + CORNERS[first + 2])
	_surface.set_uv(Vector2(left, 1.0))
	_surface.add_vertex(place + CORNERS[first + 3])
	_surface.add_index(_vertices)
	_surface.add_index(_vertices + 1)
	_surface.add_index(_vertices + 2)
	_surface.add_index(_vertices)
	_surface.add_index(_vertices + 2)
	_surface.add_index(_vertices + 3)
	_vertices += 4

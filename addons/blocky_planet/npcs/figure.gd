@tool
extends Node3D
## Holds a soldier's model and its AnimationTree. It works without either.

const FLASH_SECONDS := 0.08

static var _tinted := {}
static var _flash: StandardMaterial3D

# Godot logs an error if a mesh is freed with the last reference to its material.
var _paints: Array[Material] = []

@onready var _meshes := find_children("*", "MeshInstance3D", true, false)
@onready var _tree: AnimationTree = get_node_or_null("AnimationTree")


## Soldiers of one colour share a material.
func paint(color: Color) -> void:
	var paints: Array[Material] = []
	for instance: MeshInstance3D in _meshes:
		for surface in instance.get_surface_override_material_count():
			var material := instance.mesh.surface_get_material(surface) as BaseMaterial3D
			if material and material.resource_name == "Uniform":
				paints.append(_tint(material, color))
				instance.set_surface_override_material(surface, paints[-1])
	_paints = paints


func flash() -> void:
	if _meshes.is_empty() or not is_inside_tree():
		return
	if not _flash:
		_flash = StandardMaterial3D.new()
		_flash.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		_flash.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		_flash.albedo_color = Color(1, 1, 1, 0.6)
	_overlay(_flash)
	get_tree().create_timer(FLASH_SECONDS, false).timeout.connect(_overlay.bind(null))


func set_alive(is_alive: bool) -> void:
	var states := _tree.tree_root as AnimationNodeStateMachine if _tree else null
	if not (states and states.has_node("death") and states.has_node("stand")):
		visible = is_alive
	elif is_alive:
		_tree["parameters/playback"].start("stand")
	else:
		_tree["parameters/playback"].travel("death")


func _overlay(material: Material) -> void:
	for instance: MeshInstance3D in _meshes:
		instance.material_overlay = material


func _tint(material: BaseMaterial3D, color: Color) -> Material:
	var key := [material.get_instance_id(), color]
	var tinted: BaseMaterial3D = instance_from_id(_tinted.get(key, 0))
	if not tinted:
		tinted = material.duplicate()
		tinted.albedo_color = color
		_tinted[key] = tinted.get_instance_id()
	return tinted

@tool
extends EditorPlugin
## Hands over to tools.py. It is GDScript so that it also runs before Python is set up.

const TOOLS := "res://addons/blocky_planet/editor/tools.py"

var _tools: Node


func _enter_tree() -> void:
	set_input_event_forwarding_always_enabled()
	_tools = load(TOOLS).new(self)
	add_child(_tools)


func _exit_tree() -> void:
	if _tools:
		_tools.close()
		_tools.free()
		_tools = null


func _forward_3d_gui_input(camera: Camera3D, event: InputEvent) -> int:
	if _tools and _tools.viewport_input(camera, event):
		return AFTER_GUI_INPUT_STOP
	return AFTER_GUI_INPUT_PASS

@tool
extends EditorPlugin
## Hands over to tools.py. It is GDScript so that it also runs before Python is set up.

const TOOLS := "res://addons/blocky_planet/editor/tools.py"
const NOTICE := "res://addons/blocky_planet/editor/setup_notice.gd"
const LOADER := "res://addons/blocky_planet/before_setup/loader.gd"

var _tools: Node
var _notice: Window
var _stand_ins: ResourceFormatLoader


func _enter_tree() -> void:
	if not ClassDB.class_exists("PythonScript"):
		_stand_in_for_python()
		return
	_show_notice(load(NOTICE).version_problem())
	set_input_event_forwarding_always_enabled()
	_tools = load(TOOLS).new(self)
	add_child(_tools)


func _exit_tree() -> void:
	if _tools:
		_tools.close()
		_tools.free()
		_tools = null
	if _notice:
		_notice.free()
		_notice = null
	if _stand_ins:
		get_tree().node_added.disconnect(_stand_ins.keep_connections_of)
		_stand_ins = null


func _forward_3d_gui_input(camera: Camera3D, event: InputEvent) -> int:
	if _tools and _tools.viewport_input(camera, event):
		return AFTER_GUI_INPUT_STOP
	return AFTER_GUI_INPUT_PASS


func _forward_3d_force_draw_over_viewport(overlay: Control) -> void:
	if _tools:
		_tools.draw_over_viewport(overlay)


func _stand_in_for_python() -> void:
	_stand_ins = load(LOADER).new()
	# In a fresh clone, Godot finds the loader by itself only after its first scan.
	ResourceLoader.add_resource_format_loader(_stand_ins)
	get_tree().node_added.connect(_stand_ins.keep_connections_of)
	_show_notice(load(NOTICE).problem())


func _show_notice(cause: String) -> void:
	if cause:
		_notice = load(NOTICE).new(cause)
		EditorInterface.get_base_control().add_child(_notice)

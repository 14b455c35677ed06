@tool
extends ResourceFormatLoader
## Loads each .py file as a stand-in. With no loader, Godot would save scenes without their scripts.

const StandIn := preload("stand_in.gd")
const SOURCE := """@tool
# This is not your Python file. It stands in for that until Python is set up.
extends "res://addons/blocky_planet/editor/before_setup/stand_in.gd"
"""
const SCENES_AND_RESOURCES := ["tscn", "scn", "tres", "res"]

var _python_signal := RegEx.create_from_string(r"(?m)^[ \t]+(\w+)[^=\n]*=\s*[\w.]*signal\(")
var _python_list := RegEx.create_from_string(r"(?m)^[ \t]+(\w+)[^=\n]*=\s*[\w.]*export\(\s*list\b")
var _gdscript_signal := RegEx.create_from_string(r"(?m)^signal\s+(\w+)")
var _gdscript_signal_names := {}


func start() -> void:
	var loaded_too_early := PackedStringArray()
	for path in _files_under("res://"):
		if path.get_extension() == "py":
			_collect(_python_signal, path, StandIn.signal_names)
			_collect(_python_list, path, StandIn.list_names)
		elif path.get_extension() == "gd":
			_collect(_gdscript_signal, path, _gdscript_signal_names)
		elif path.get_extension() in SCENES_AND_RESOURCES and ResourceLoader.has_cached(path):
			loaded_too_early.append(path)
	ResourceLoader.add_resource_format_loader(self)
	# Autoloads and other plugins come before us, and got these without their scripts.
	for path in loaded_too_early:
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)


func stop() -> void:
	ResourceLoader.remove_resource_format_loader(self)


## A GDScript that names a Python class does not compile now, so Godot would not save its signals.
func keep_connections_of(node: Node) -> void:
	if node.get_script() == null:
		return
	for signal_name: String in _gdscript_signal_names:
		var connections := node.get_signal_connection_list(signal_name)
		if connections.is_empty() or node.has_signal(signal_name):
			continue
		for connection in connections:
			node.disconnect(signal_name, connection.callable)
		node.add_user_signal(signal_name)
		for connection in connections:
			node.connect(signal_name, connection.callable, connection.flags)


func _get_recognized_extensions() -> PackedStringArray:
	return ["py"]


func _handles_type(type: StringName) -> bool:
	return type in [&"Script", &"PythonScript"]


## The real type, since the editor remembers this after set-up.
func _get_resource_type(path: String) -> String:
	return "PythonScript" if path.get_extension() == "py" else ""


func _load(_path: String, _original_path: String, _use_threads: bool, _cache_mode: int) -> Variant:
	var script := GDScript.new()
	script.source_code = SOURCE
	script.reload()
	return script


func _collect(pattern: RegEx, path: String, names: Dictionary) -> void:
	for found in pattern.search_all(FileAccess.get_file_as_string(path)):
		names[found.get_string(1)] = true


func _files_under(folder: String) -> PackedStringArray:
	var paths := PackedStringArray()
	if FileAccess.file_exists(folder.path_join(".gdignore")):
		return paths
	for file in DirAccess.get_files_at(folder):
		paths.append(folder.path_join(file))
	for subfolder in DirAccess.get_directories_at(folder):
		if not subfolder.begins_with("."):
			paths.append_array(_files_under(folder.path_join(subfolder)))
	return paths

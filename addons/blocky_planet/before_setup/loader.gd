@tool
class_name BlockyPlanetStandInLoader
extends ResourceFormatLoader
## Loads each .py file as a stand-in while the editor has no Python, so that scenes keep them.
##
## Internal. It has a class name because the editor's scans remove every loader that has none.

const StandIn := preload("stand_in.gd")
const SOURCE := """@tool
# This is not your Python file. It stands in for that until Python is set up.
extends "res://addons/blocky_planet/before_setup/stand_in.gd"
"""

var _gdscript_signal_names := {}


func _init() -> void:
	if not _is_needed():
		return
	var python_signal := RegEx.create_from_string(r"(?m)^[ \t]+(\w+)[^=\n]*=\s*[\w.]*signal\(")
	var python_list := RegEx.create_from_string(r"(?m)^[ \t]+(\w+)[^=\n]*=\s*[\w.]*export\(\s*list\b")
	var gdscript_signal := RegEx.create_from_string(r"(?m)^signal\s+(\w+)")
	for path in _files_under("res://"):
		if path.get_extension() == "py":
			_collect(python_signal, path, StandIn.signal_names)
			_collect(python_list, path, StandIn.list_names)
		elif path.get_extension() == "gd":
			_collect(gdscript_signal, path, _gdscript_signal_names)


## A GDScript that names a Python class does not compile now, so Godot would not save its signals.
## But a script that fails to compile keeps the signals of the last source that did.
func keep_connections_of(node: Node) -> void:
	var script := node.get_script() as GDScript
	var is_at_risk := func(signal_name: String) -> bool:
		var is_in_use := not node.get_signal_connection_list(signal_name).is_empty()
		return is_in_use and not node.has_signal(signal_name)
	if script == null or not _gdscript_signal_names.keys().any(is_at_risk):
		return
	var source := script.get_source_code()
	var only_signals := "extends Object\n"
	for signal_name: String in _gdscript_signal_names:
		if not ClassDB.class_has_signal(node.get_class(), signal_name):
			only_signals += "signal %s\n" % signal_name
	for text: String in [only_signals, source]:
		script.set_source_code(text)
		script.reload()


func _get_recognized_extensions() -> PackedStringArray:
	return ["py"] if _is_needed() else []


func _handles_type(type: StringName) -> bool:
	return _is_needed() and type in [&"Script", &"PythonScript"]


## The real type, since the editor remembers this after set-up.
func _get_resource_type(path: String) -> String:
	return "PythonScript" if _is_needed() and path.get_extension() == "py" else ""


func _load(path: String, _original_path: String, _use_threads: bool, _cache_mode: int) -> Variant:
	var script := GDScript.new()
	script.source_code = SOURCE + _class_name_line(path)
	script.reload()
	return script


## A saved resource names its script's class, for the editor's lists of resources by type.
func _class_name_line(path: String) -> String:
	var pattern := RegEx.create_from_string(r"global_name=(?:True|.(\w+).)[^)]*\)\s*class (\w+)")
	var found := pattern.search(FileAccess.get_file_as_string(path))
	if found == null:
		return ""
	var global_name := found.get_string(1 if found.get_string(1) else 2)
	for entry in ProjectSettings.get_global_class_list():
		if entry["class"] == global_name:
			return ""
	return "class_name %s\n" % global_name


func _is_needed() -> bool:
	return Engine.is_editor_hint() and not ClassDB.class_exists("PythonScript")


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

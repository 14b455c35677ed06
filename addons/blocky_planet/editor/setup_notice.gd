@tool
extends AcceptDialog
## Says which command sets Python up for this project.

const SETTINGS := "res://addons/blocky_planet/bin/python.cfg"
const GODOT_VERSION := "res://addons/blocky_planet/bin/godot_version"


## Why Python is not running.
static func problem() -> String:
	if not FileAccess.file_exists(SETTINGS):
		return "Python is not set up for this project on this computer yet."
	for path in FileAccess.get_file_as_string(SETTINGS).split("\n", false):
		if not FileAccess.file_exists(path) and not DirAccess.dir_exists_absolute(path):
			return "This project was set up with a Python that is gone: %s" % path
	return "Python did not start. The Output panel says why."


## Empty unless set-up read the API of another version of Godot than this one.
static func version_problem() -> String:
	var running := "{major}.{minor}".format(Engine.get_version_info())
	if not FileAccess.file_exists(GODOT_VERSION):
		return ""
	var set_up_for := FileAccess.get_file_as_string(GODOT_VERSION)
	if set_up_for == running:
		return ""
	return "Python was set up for Godot %s, and this is Godot %s." % [set_up_for, running]


static func command() -> String:
	var project := ProjectSettings.globalize_path("res://").trim_suffix("/")
	var program := "blocky-planet"
	if FileAccess.file_exists("res://python/blocky_planet/cli/commands.py"):
		program = "python3 %s" % _quoted(project.path_join("run.py"))
	return "%s install %s --godot %s" % [program, _quoted(project), _quoted(OS.get_executable_path())]


static func _quoted(path: String) -> String:
	return '"%s"' % path if OS.has_feature("windows") else "'%s'" % path.replace("'", "'\\''")


func _init(cause := "") -> void:
	name = "BlockyPlanetNotice"
	title = "Blocky Planet needs set-up"
	dialog_autowrap = true
	exclusive = false
	ok_button_text = "Later"
	dialog_text = "\n\n".join(
		[
			cause,
			"Run this in a terminal, with the Python environment that has Blocky Planet active:",
			command(),
			"Then restart the editor. Until then, scenes keep their Python scripts and values.",
		]
	)
	add_button("Copy Command").pressed.connect(DisplayServer.clipboard_set.bind(command()))
	add_button("Restart Editor").pressed.connect(EditorInterface.restart_editor)


func _ready() -> void:
	push_warning("Blocky Planet: %s" % dialog_text.replace("\n\n", "  "))
	# The editor's own progress window is in front until the first scan ends.
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	popup_centered(Vector2(640, 0) * EditorInterface.get_editor_scale())

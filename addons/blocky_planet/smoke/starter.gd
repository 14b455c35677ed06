extends Node
## An autoload of every exported game. As GDScript, it can report that Python did not start.

const TEST := "res://addons/blocky_planet/smoke/smoke_test.py"


func _ready() -> void:
	if "--smoke-test" not in OS.get_cmdline_user_args():
		queue_free()
		return
	var test: Script = load(TEST) if ResourceLoader.exists(TEST, "Script") else null
	if test and test.can_instantiate():
		add_child(test.new())
	else:
		printerr("Smoke test failed: Python did not start, or the addon's scripts did not load.")
		get_tree().quit(1)

@tool
extends EditorPlugin
## Adds a node to the scene that the editor reopened and to another, and saves them and a resource.


func _ready() -> void:
	while EditorInterface.get_edited_scene_root() == null:
		await get_tree().process_frame
	await get_tree().create_timer(0.5).timeout
	var notice := EditorInterface.get_base_control().get_node("BlockyPlanetNotice")
	print("> ", notice.visible, " ", notice.dialog_text.replace("\n", " "))
	print("> ", EditorInterface.get_open_scenes())
	for path in ["res://level.tscn", "res://main.tscn"]:
		EditorInterface.open_scene_from_path(path)
		await get_tree().process_frame
		var added := Node.new()
		added.name = "Added"
		EditorInterface.get_edited_scene_root().add_child(added)
		added.owner = added.get_parent()
		EditorInterface.save_scene_as(path, false)
	var rules := load("res://rules.tres")
	rules.resource_name = "Added"
	ResourceSaver.save(rules)
	get_tree().quit()

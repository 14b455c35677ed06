@tool
extends Object
## Takes a Python script's place while Python is not set up, and holds what the scene gave it.

## Of all of the project's scripts, since one may inherit from any other. The loader fills them.
static var signal_names := {}
static var list_names := {}

var _stand_in_values := {}
var _stand_in_is_asking := false


func _init() -> void:
	# Godot drops a connection from a signal that it does not know.
	for signal_name: String in signal_names:
		if not has_signal(signal_name):
			add_user_signal(signal_name)


func _set(property: StringName, value: Variant) -> bool:
	if not _stand_in_values.has(property) and _belongs_to_godot(property):
		return false
	_stand_in_values[property] = value
	return true


func _get(property: StringName) -> Variant:
	if _stand_in_is_asking:
		return null
	if _stand_in_values.has(property):
		return _stand_in_values[property]
	# To load a list of nodes, Godot first asks for the list to put them in.
	return [] if list_names.has(property) and not _belongs_to_godot(property) else null


func _get_property_list() -> Array[Dictionary]:
	var properties: Array[Dictionary] = []
	for property: StringName in _stand_in_values:
		var value: Variant = _stand_in_values[property]
		var entry := {"name": property, "type": typeof(value), "usage": PROPERTY_USAGE_STORAGE}
		# Only with these hints are nodes saved as paths.
		if _is_node(value):
			entry.hint = PROPERTY_HINT_NODE_TYPE
		elif value is Array and value.any(_is_node):
			entry.hint = PROPERTY_HINT_TYPE_STRING
			entry.hint_string = "%d/%d:Node" % [TYPE_OBJECT, PROPERTY_HINT_NODE_TYPE]
		properties.append(entry)
	return properties


func _belongs_to_godot(property: StringName) -> bool:
	_stand_in_is_asking = true
	var is_known := property in self
	_stand_in_is_asking = false
	return is_known or not property.is_valid_unicode_identifier()


func _is_node(value: Variant) -> bool:
	return typeof(value) == TYPE_OBJECT and (not is_instance_valid(value) or value is Node)

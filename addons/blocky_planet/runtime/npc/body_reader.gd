extends RefCounted
## Reads many nodes in one call, since Python would take four times as long over each.

var _nodes: Array[Node3D] = []
var _soles := PackedVector3Array()


## `sole` is where the node's feet are, in its own space. A null node frees the row.
func assign(row: int, node: Node3D, sole: Vector3) -> void:
	if row >= _nodes.size():
		_nodes.resize(row + 1)
		_soles.resize(row + 1)
	_nodes[row] = node
	_soles[row] = sole


## Gives the feet and the forward of each row from `first` up to `end`. A free row's are infinite.
func read(source_from_global: Transform3D, first: int, end: int) -> PackedVector3Array:
	var readings := PackedVector3Array()
	end = mini(end, _nodes.size())
	readings.resize(2 * (end - first))
	readings.fill(Vector3.INF)
	for row in range(first, end):
		var node := _nodes[row]
		if node:
			var place := source_from_global * node.get_global_transform()
			readings[2 * (row - first)] = place * _soles[row]
			readings[2 * (row - first) + 1] = -place.basis.z
	return readings


func ids_in_group(tree: SceneTree, group: StringName) -> PackedInt64Array:
	var ids := PackedInt64Array()
	for node in tree.get_nodes_in_group(group):
		ids.append(node.get_instance_id())
	return ids

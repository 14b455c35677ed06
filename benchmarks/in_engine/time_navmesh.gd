extends SceneTree
## Prints the shortest time that Godot takes to bake a navmesh from a file of triangles.

const ROUNDS := 3


func _initialize() -> void:
	var corners := FileAccess.get_file_as_bytes(OS.get_environment("BENCHMARK_TRIANGLES"))
	var source := NavigationMeshSourceGeometryData3D.new()
	source.add_faces(corners.to_vector3_array(), Transform3D.IDENTITY)
	var result := {"seconds": INF, "polygons": 0}
	for _round in ROUNDS:
		var navmesh := NavigationMesh.new()
		navmesh.agent_height = 1.75
		navmesh.agent_max_climb = 1.0
		var start := Time.get_ticks_usec()
		NavigationServer3D.bake_from_source_geometry_data(navmesh, source)
		result.seconds = minf(result.seconds, (Time.get_ticks_usec() - start) / 1e6)
		result.polygons = navmesh.get_polygon_count()
	print("RESULT ", JSON.stringify(result))
	quit()

extends SceneTree
## Times whole frames, paced at 60 a second, from a far order to 100 NPCs until all have routes.
##
## Each trial has a new planet, so no chunk on the way has been generated. There is no camera.

const SIDE := 10
const SPACING := 3.0
const FRAME_USEC := 16667
const FRAMES_TO_SETTLE := 180
const FEWEST_FRAMES := 120
const MOST_FRAMES := 3600

var _began := 0


func _initialize() -> void:
	await process_frame
	print("RESULT ", JSON.stringify({"shared": await _trial(true), "each": await _trial(false)}))
	quit()


## Ends a frame, waits out the rest of its time, and gives the milliseconds for which it was busy.
func _frame() -> float:
	await process_frame
	var busy := Time.get_ticks_usec() - _began
	OS.delay_usec(maxi(FRAME_USEC - busy, 1))
	_began = Time.get_ticks_usec()
	return busy / 1000.0


func _trial(is_shared: bool) -> Dictionary:
	var level := Node3D.new()
	var planet := BlockyPlanet.new()
	var map := CoverMap.new()
	planet.add_child(RadialGravity.new())
	map.source = planet
	level.add_child(planet)
	level.add_child(map)
	root.add_child(level)
	var middle: Vector3 = planet.spawn_point(Vector3.BACK)
	var axes := Basis(Quaternion(Vector3.UP, middle.normalized()))
	var navigators: Array[NpcNavigator] = []
	var targets: Array[Vector3] = []
	for index in SIDE * SIDE:
		var cell := Vector3(index % SIDE, 0, floori(index / float(SIDE))) - Vector3(SIDE, 0, SIDE) / 2
		var character := PlanetCharacter.new()
		navigators.append(NpcNavigator.new())
		character.position = planet.spawn_point(middle + axes * cell * SPACING)
		character.add_child(navigators[index])
		level.add_child(character)
		var angle := PI if is_shared else lerpf(PI / 2, PI, index / float(SIDE * SIDE))
		targets.append(planet.spawn_point(middle.rotated(axes.x.rotated(axes.y, index * 2.4), angle)))
	for _rest in FRAMES_TO_SETTLE:
		await _frame()

	for index in SIDE * SIDE:
		navigators[index].target_position = targets[0 if is_shared else index]
	var times: Array[float] = []
	var result := {}
	var waiting := navigators.duplicate()
	while (waiting or times.size() < FEWEST_FRAMES) and times.size() < MOST_FRAMES:
		times.append(await _frame())
		if times.size() % 6 == 0:
			if not result.has("all_moving_s") and navigators.all(_has_path):
				result.all_moving_s = times.size() / 60.0
			waiting = waiting.filter(func(it): return not _has_whole_path(it))
			if not (waiting or result.has("all_routed_s")):
				result.all_routed_s = times.size() / 60.0
			_began = Time.get_ticks_usec()
	if waiting:
		push_error("%d NPCs got no route." % waiting.size())
	result.worst_frame = times.find(times.max())
	times.sort()
	result.merge({"worst_ms": times[-1], "median_ms": times[times.size() >> 1]})
	result.over_8_ms = times.size() - times.bsearch(8.0)
	level.free()
	return result


func _has_path(navigator: NpcNavigator) -> bool:
	return not navigator.get_current_navigation_path().is_empty()


## A first part to set out on is far shorter than this.
func _has_whole_path(navigator: NpcNavigator) -> bool:
	var path := navigator.get_current_navigation_path()
	return not navigator.is_target_reachable() or (path and path[0].distance_to(path[-1]) > 60.0)

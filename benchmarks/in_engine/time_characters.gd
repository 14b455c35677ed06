extends SceneTree
## Prints the mean frame time in ms with 100 navigating characters, and with 100 plain bodies.
##
## With no camera, every character counts as near. The kinds take turns, and the best turn counts.

const SIDE := 10
const SPACING := 3.0
const WAY := 30.0
const TURNS := 2
const FRAMES_TO_SETTLE := 120
const FRAMES := 480

var _planet: BlockyPlanet
var _arrivals := 0


func _initialize() -> void:
	await process_frame
	_planet = BlockyPlanet.new()
	_planet.add_child(RadialGravity.new())
	root.add_child(_planet)
	var result := {"characters_ms": INF, "gdscript_ms": INF}
	for _turn in TURNS:
		result.characters_ms = minf(result.characters_ms, await _time(_add_character))
		result.gdscript_ms = minf(result.gdscript_ms, await _time(_add_slider))
	if _arrivals < SIDE * SIDE * TURNS / 2.0:
		push_error("Only %d characters got anywhere." % _arrivals)
	print("RESULT ", JSON.stringify(result))
	_planet.free()
	quit()


func _time(add: Callable) -> float:
	var crowd := Node3D.new()
	root.add_child(crowd)
	if add == _add_character:
		var map := CoverMap.new()
		map.source = _planet
		crowd.add_child(map)
	var middle: Vector3 = _planet.spawn_point(Vector3.BACK)
	var axes := Basis(Quaternion(Vector3.UP, middle.normalized()))
	for index in SIDE * SIDE:
		var cell := Vector3(index % SIDE, 0, floori(index / float(SIDE)))
		var start := middle + axes * ((cell - Vector3(SIDE, 0, SIDE) / 2) * SPACING)
		var heading := axes.x.rotated(axes.y, index * 2.4)
		add.call(crowd, _planet.spawn_point(start), _planet.spawn_point(start + heading * WAY))
	for _frame in FRAMES_TO_SETTLE:
		# Frames outrun the workers that find routes.
		OS.delay_msec(10)
		await process_frame
	var began := Time.get_ticks_usec()
	for _frame in FRAMES:
		await process_frame
	var frame_ms := (Time.get_ticks_usec() - began) / 1000.0 / FRAMES
	crowd.free()
	return frame_ms


func _add_character(crowd: Node, start: Vector3, end: Vector3) -> void:
	var character := PlanetCharacter.new()
	var navigator := NpcNavigator.new()
	character.position = start
	character.add_child(navigator)
	crowd.add_child(character)
	navigator.target_position = end
	navigator.navigation_finished.connect(_turn_round.bind(navigator, start, end))


func _turn_round(navigator: NpcNavigator, start: Vector3, end: Vector3) -> void:
	_arrivals += 1
	navigator.target_position = start if navigator.target_position.distance_to(end) < 1 else end


func _add_slider(crowd: Node, start: Vector3, end: Vector3) -> void:
	var body: CharacterBody3D = preload("slider.gd").new()
	var collider := CollisionShape3D.new()
	collider.shape = CapsuleShape3D.new()
	collider.shape.radius = 0.25
	collider.shape.height = 1.8
	collider.position.y = 0.9
	body.add_child(collider)
	body.transform = Transform3D(Basis(Quaternion(Vector3.UP, start.normalized())), start)
	body.heading = start.direction_to(end)
	crowd.add_child(body)

extends CanvasLayer
## Covers the screen until the ground round the player is drawn.

const BUDGET_MS := 12.0
const LEAST_PROGRESS := 0.25

## A BlockyPlanet.
@export var planet: Node3D
@export var player: Node3D


func _ready() -> void:
	var usual_budget: float = planet.frame_budget_ms
	planet.frame_budget_ms = BUDGET_MS
	show()
	while planet.load_progress() < LEAST_PROGRESS or not planet.is_ready_at(player.global_position):
		await get_tree().process_frame
	planet.frame_budget_ms = usual_budget
	queue_free()

extends CharacterBody3D
## The least that a walking body does. It takes no steps, and turns round now and then.

const SPEED := 4.5
const STEPS_EACH_WAY := 240

var heading: Vector3

var _steps := 0


func _physics_process(delta: float) -> void:
	_steps += 1
	if _steps % STEPS_EACH_WAY == 0:
		heading = -heading
	up_direction = global_position.normalized()
	var climb := velocity.dot(up_direction) - 9.8 * delta
	velocity = heading.slide(up_direction) * SPEED + up_direction * climb
	move_and_slide()

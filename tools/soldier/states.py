"""Writes the state machine of the soldier's AnimationTree."""

import itertools
import math

_FADE_SECONDS = 0.16
_RING_RADIUS = 420


def state_machine(names: list[str]) -> str:
    """Each state leads straight to every other, since travel() would play any that lay between."""
    parts = ['[gd_resource type="AnimationNodeStateMachine" format=3]']
    for name in names:
        parts.append(f'[sub_resource type="AnimationNodeAnimation" id="{name}"]\nanimation = &"{name}"')
    parts.append('[sub_resource type="AnimationNodeStateMachineTransition" id="start"]\nadvance_mode = 2')
    parts.append(
        f'[sub_resource type="AnimationNodeStateMachineTransition" id="fade"]\nxfade_time = {_FADE_SECONDS}'
    )
    lines = ["[resource]", f"states/Start/position = Vector2({_RING_RADIUS + 200}, 0)"]
    lines.append(f"states/End/position = Vector2({_RING_RADIUS + 200}, 200)")
    for index, name in enumerate(names):
        angle = 2 * math.pi * index / len(names)
        x, y = round(_RING_RADIUS * math.cos(angle)), round(_RING_RADIUS * math.sin(angle))
        lines += [
            f'states/{name}/node = SubResource("{name}")',
            f"states/{name}/position = Vector2({x}, {y})",
        ]
    transitions = [f'"Start", "{names[0]}", SubResource("start")']
    transitions += [
        f'"{start}", "{end}", SubResource("fade")' for start, end in itertools.permutations(names, 2)
    ]
    lines.append(f"transitions = [{', '.join(transitions)}]")
    return "\n\n".join([*parts, "\n".join(lines)]) + "\n"

"""The names of stances, and how they reach an AnimationTree."""

from typing import Any

from godot import AnimationNodeStateMachine, AnimationTree

READY, AIM, PEEK_LEFT, PEEK_RIGHT, BLIND_FIRE, RELOAD = (
    "ready",
    "aim",
    "peek_left",
    "peek_right",
    "blind_fire",
    "reload",
)
# What a tree that lacks a state shows instead.
_SIMPLER = {
    "run": "walk",
    "walk": "stand",
    "crouch": "stand",
    "aim": "stand",
    "reload": "stand",
    "peek_left": "aim",
    "peek_right": "aim",
    "crouch_aim": "crouch",
    "crouch_reload": "crouch",
    "blind_fire": "crouch",
    "crouch_peek_left": "crouch_aim",
    "crouch_peek_right": "crouch_aim",
}


def stance_of(pose: str, *, is_crouched: bool, is_moving: bool, is_running: bool) -> str:
    if pose == READY:
        return "crouch" if is_crouched else ("run" if is_running else "walk") if is_moving else "stand"
    return f"crouch_{pose}" if is_crouched and pose != BLIND_FIRE else pose


def state_machine_of(tree: Any) -> AnimationNodeStateMachine | None:
    root = tree.tree_root if tree and isinstance(tree, AnimationTree) else None
    return root if isinstance(root, AnimationNodeStateMachine) else None


def play(tree: Any, stance: str) -> None:
    if machine := state_machine_of(tree):
        while stance and not machine.has_node(stance):
            stance = _SIMPLER.get(stance, "")
        if stance and (playback := tree.get("parameters/playback")):
            playback.travel(stance)

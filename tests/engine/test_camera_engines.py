"""The camera's checks that need another frame rate, or the other physics engine."""

import shutil

from engine.harness import ROOT, run_godot


def check(module, fps, project):
    log = run_godot(
        "tests/engine/stage.tscn", "--fixed-fps", str(fps), "--", module, "check_all", project=project
    )
    print(log)
    assert "PASSED check_all" in log, log


def test_the_target_holds_steady_at_other_frame_rates(project):
    for fps in (30, 144):
        check("camera_rates", fps, project)


def test_walls_under_godot_physics(scratch):
    skipped = shutil.ignore_patterns("bin", "editor", "__pycache__", "*.import", "inside_*", "test_*")
    for folder in ("addons/blocky_planet", "tests/engine"):
        shutil.copytree(ROOT / folder, scratch.folder / folder, ignore=skipped, dirs_exist_ok=True)
    scratch.write({"project.godot": 'config_version=5\n[physics]\n3d/physics_engine="GodotPhysics3D"\n'})
    check("camera_walls", 60, scratch.folder)

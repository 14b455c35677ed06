"""Runs an exported Linux game as on a player's machine, where nothing of the developer's exists.

In a mount namespace of its own, the game's folder is read-only and has a name with spaces and other scripts'
letters. The checkout, this Python, the engine and our cache are hidden. The environment is empty, and the
user is an ordinary one.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from blocky_planet.cli.folders import cache_folder
from engine.harness import ROOT, check_log, engine

GAME_FOLDER = "/mnt/Mön jeu: 世界"
HOME = "/mnt/hôme"
_NOBODY = 65534
_SET_UP = f"""
set -e
mount -t tmpfs -o mode=755 none /mnt
mkdir '{GAME_FOLDER}' '{HOME}'
mount --bind "$BUILD" '{GAME_FOLDER}'
mount -o remount,bind,ro '{GAME_FOLDER}'
mount --bind "${{PLAYERS_HOME:-{HOME}}}" '{HOME}'
IFS='\n'
for folder in $HIDDEN; do if [ -d "$folder" ]; then mount -t tmpfs -o ro none "$folder"; fi; done
for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs -o mode=1777 none $folder; done
cd /
exec "$@"
"""
# Godot's release templates log this of their own, in a project with only a Label in a Container too.
_OF_RELEASE_TEMPLATES = re.compile(
    r"^ERROR: Attempt to disconnect a nonexistent .* callable: ''\.\n.*\n", re.M
)


def in_mount_namespace(script, *arguments):
    """The command that runs a shell script whose mounts no other process sees."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--mount", *as_root, "sh", "-c", script, "sh", *arguments]


def run_as_player(executable, *arguments, home=None, variables=None, expected=(), code=0, timeout=400):
    """Gives the log. `home` is a folder for the game to write to, which it sees as HOME; else it has none."""
    executable, variables = Path(executable), dict(variables or {})
    hidden = {ROOT, cache_folder(), engine().path.resolve().parents[1], executable.parent}
    hidden |= {Path(sys.prefix), Path(sys.base_prefix)}
    hidden = sorted((str(path) for path in hidden if str(path) not in ("/", "/usr")), reverse=True)
    if home:
        home.mkdir(exist_ok=True)
        home.chmod(0o777)
        variables["HOME"] = HOME
    if os.geteuid() == 0:
        as_user = ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    else:
        as_user = ["unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"]
    game = ["env", "-i", *map("=".join, variables.items()), f"{GAME_FOLDER}/{executable.name}", *arguments]
    places = {"BUILD": str(executable.parent), "PLAYERS_HOME": str(home or ""), "HIDDEN": "\n".join(hidden)}
    done = subprocess.run(
        in_mount_namespace(_SET_UP, *as_user, *game),
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **places},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=timeout,
    )
    log = _OF_RELEASE_TEMPLATES.sub("", done.stdout.decode(errors="replace"))
    check_log(log, expected)
    assert done.returncode == code, f"The game exited with {done.returncode}:\n{log[-5000:]}"
    return log

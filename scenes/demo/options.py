"""The demo's command line: what follows `--` on Godot's."""

import argparse
from typing import NoReturn

from blocky_planet import BlockyPlanetError

SYSTEM_VIEWS = ("flight", "from-moon", "asteroid")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BlockyPlanetError(message)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="demo", allow_abbrev=False)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--radius", type=int)
    parser.add_argument("--preset")
    parser.add_argument("--save")
    parser.add_argument("--hour", type=float)
    parser.add_argument("--screenshot")
    parser.add_argument(
        "--view", choices=("ground", "orbit", "cave", "skirmish", *SYSTEM_VIEWS), default="ground"
    )
    parser.add_argument("--altitude", type=float)
    parser.add_argument("--smoke-test", action="store_true")
    return parser.parse_known_args(arguments)[0]


def chooses_a_game(options: argparse.Namespace) -> bool:
    """Any option does."""
    return options != parse_options([])

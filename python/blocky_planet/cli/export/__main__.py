"""The export hook's child process. Progress and errors go to stderr, and the last line names a failure."""

import json
import sys

from blocky_planet.cli.export.delivery import describe_failure
from blocky_planet.cli.export.runtime import Request, assemble
from blocky_planet.errors import BlockyPlanetError

try:
    assemble(Request(**json.loads(sys.argv[1])))
except (BlockyPlanetError, OSError) as error:
    sys.exit(describe_failure(error))

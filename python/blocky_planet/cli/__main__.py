"""`python -m blocky_planet.cli`, which run.py hands over to."""

import sys

from blocky_planet.cli import main

sys.exit(main())

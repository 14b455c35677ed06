"""What a file's bytes turn into."""

import numpy as np

from blocky_planet import Structure


def blocks_of(data, name="a.vox", frame=0):
    """The full name of each block that is not air, by its (x, y, z)."""
    names = Structure.from_bytes(data, name, frame=frame).to_array(states=True)
    return {
        index: names[index] for index in np.ndindex(names.shape) if names[index].partition("[")[0] != "air"
    }

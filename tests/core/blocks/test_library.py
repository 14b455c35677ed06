"""Types, states, models and colours."""

import itertools

import numpy as np
import pytest

from blocky_planet import BlockBox, BlockModel, BlockType, BlockyPlanetError, Look
from blocky_planet.blocks import models
from blocky_planet.blocks.standard import STANDARD_BLOCKS

LIBRARY = STANDARD_BLOCKS
STEP = BlockModel((BlockBox((0, 0, 0), (1, 0.25, 0.5)),))
SAMPLES = np.array([*itertools.product(np.arange(1 / 64, 1, 1 / 16).tolist(), repeat=3)])


def filled(name, points=SAMPLES, library=LIBRARY):
    boxes = library.variant_of(library.id_of(name)).model.boxes
    return np.array([any(box.holds(point) for box in boxes) for point in points.tolist()])


def test_a_full_name_leaves_out_defaults_and_is_read_in_any_order():
    block = LIBRARY.id_of("stairs[half=top,corner=straight,facing=east]")
    assert LIBRARY.names[block] == "stairs[facing=east,half=top]"
    assert LIBRARY.state_of(block) == {"facing": "east", "half": "top", "corner": "straight"}
    assert LIBRARY.id_of("log[axis=y]") == LIBRARY.id_of("log")


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("slab[half=top]", lambda x, y, z: y > 0.5),
        ("stairs", lambda x, y, z: (y < 0.5) | (z < 0.5)),
        ("stairs[facing=east,half=top]", lambda x, y, z: (y > 0.5) | (x > 0.5)),
        ("stairs[corner=outer_left,facing=south]", lambda x, y, z: (y < 0.5) | (z > 0.5) & (x > 0.5)),
        ("ramp[facing=west]", lambda x, y, z: y <= 1 - x),
        ("door[facing=east]", lambda x, y, z: x < 0.125),
        ("door[facing=east,open=true]", lambda x, y, z: z < 0.125),
        ("pane[east=true]", lambda x, y, z: (x > 7 / 16) & (abs(z - 0.5) < 1 / 16)),
    ],
)
def test_states_turn_and_flip_a_model(name, inside):
    assert (filled(name) == inside(*SAMPLES.T)).all()


def test_turning_an_id_turns_its_boxes():
    points = np.random.default_rng(0).uniform(0, 1, (150, 3))
    turned = np.column_stack([points[:, 2], points[:, 1], 1 - points[:, 0]])
    for block in np.flatnonzero(LIBRARY.shaped)[::3]:
        assert (
            filled(LIBRARY.names[block], points) == filled(LIBRARY.names[LIBRARY.turns[1, block]], turned)
        ).all()
    assert LIBRARY.names[LIBRARY.turns[3, LIBRARY.id_of("log[axis=x]")]] == "log[axis=z]"


def test_every_quad_has_its_model_behind_it():
    torches = {variant.model for variant in LIBRARY.types["torch"].variants}
    for model in {LIBRARY.variant_of(block).model for block in np.flatnonzero(LIBRARY.shaped)}:
        for quad in model.drawn:
            behind = np.mean(quad.corners[:3], axis=0) - 1e-3 * np.array(quad.area) / np.linalg.norm(
                quad.area
            )
            # A torch's flame is larger than what picks it.
            assert any(box.holds(tuple(behind)) for box in model.boxes) or model in torches


def test_a_shape_covers_only_the_faces_that_it_fills():
    def covers(name):
        return {face for face in range(6) if LIBRARY.tables.covers[LIBRARY.id_of(name)] >> face & 1}

    assert covers("slab") == {models.BOTTOM}
    assert covers("stairs[facing=east,half=top]") == {models.TOP, models.EAST}
    assert covers("ramp") == {models.BOTTOM, models.NORTH}
    assert covers("fence") == covers("tall_grass") == covers("air") == set()


def test_a_turned_log_has_its_rings_at_its_ends():
    ends = LIBRARY.tables.cube_faces[LIBRARY.id_of("log[axis=x]"), :, 0] == LIBRARY.texture_names.index(
        "log_top"
    )
    assert set(np.flatnonzero(ends)) == {models.EAST, models.WEST}


def test_colours_are_exact_until_a_type_has_no_more_and_belong_to_one_library():
    library = LIBRARY.extended([BlockType("tile", colors=2, states={"facing": None})])
    red, blue = library.id_of("tile[color=ff0000]"), library.id_of("tile[color=0000ff,facing=east]")
    assert library.tints[[red, blue]].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert library.names[library.turns[1, blue]] == "tile[color=0000ff]"
    assert library.id_of("tile[color=e01010]") == red
    first, second = LIBRARY.extended([]), LIBRARY.extended([])
    assert first.look[first.id_of("glass[color=123456]")] == Look.BLENDED
    assert not any("color" in name for name in (*second.names, *LIBRARY.names))


def test_a_state_can_change_a_model_and_a_light():
    lit = {"stage=2": {"model": STEP, "light": 7}}
    library = LIBRARY.extended([BlockType("crop", states={"stage": range(3)}, when=lit)])
    ids = [library.id_of(f"crop[stage={stage}]") for stage in range(3)]
    assert library.light[ids].tolist() == [0, 0, 7]
    assert library.shaped[ids].tolist() == [False, False, True]


def test_a_mesh_gets_a_box_that_fits_it():
    model = BlockModel.from_mesh([[(0.2, 0, 0.5), (0.2, 0.7, 0.5), (0.9, 0, 0.5)]], np.zeros((1, 3, 2)))
    assert model.boxes == (BlockBox((0.2, 0, 0.5), (0.9, 0.7, 0.5625)),)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LIBRARY.id_of("door[opn=true]"), "no state 'opn'; its states are facing"),
        (lambda: LIBRARY.id_of("door[open=maybe]"), "one of false, true"),
        (lambda: LIBRARY.id_of("dor[open=true]"), "did you mean 'door'"),
        (lambda: LIBRARY.id_of("door[open"), "is not a block"),
        (lambda: LIBRARY.id_of("air[open=true]"), "air has no states"),
        (lambda: LIBRARY.extended([]).id_of("paint[color=red]"), "six hex digits"),
        (lambda: BlockBox((0, 0, 0), (1, 1.5, 1)), "lie in its cell"),
        (lambda: BlockModel(()), "1 to 32"),
        (lambda: BlockModel.from_mesh(np.full((1, 3, 3), 9), np.zeros((1, 3, 2))), "half a block"),
        (lambda: BlockModel.from_mesh(np.zeros((3000, 3, 3)), np.zeros((3000, 3, 2))), "2,048 triangles"),
        (lambda: BlockType("a", states={"facing": ["up"]}), "must be north, east"),
        (lambda: BlockType("a", states={"age": range(10**12)}), "1,024 combinations"),
        (lambda: BlockType("a", states={"age": "old"}), "a list of different values"),
        (lambda: BlockType("a", when={"open=true": {}}), "no state 'open'"),
        (lambda: BlockType("a", states={"open": None}, when={"open=true": {"name": "b"}}), "cannot change"),
        (lambda: BlockType("a", attachment=2), "needs the state facing"),
        (lambda: BlockType("a", plant=True, model=STEP), "cannot have a model"),
        (lambda: LIBRARY.extended(BlockType(f"a{n}", colors=1000) for n in range(9)), "at most 8192"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(BlockyPlanetError, match=message):
        make()

"""Maps from arrays, pictures, ROS and spreadsheets."""

import zipfile

import gymnasium
import numpy as np
import pytest
from PIL import Image
from test_maps import MATRIX, PICTURE, ROWS, picture

ROBOT = "rl_envs/SonarRobot-v0"


def test_saved_arrays(tmp_path):
    for array in (MATRIX, MATRIX.astype(bool), np.asfortranarray(MATRIX * 1.0), np.array(ROWS), np.array(ROWS, "c")):
        np.save(path := tmp_path / "maze.npy", array)
        assert picture(path) == picture(str(path), "RatMaze") == PICTURE


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", mode) for mode in ("1", "L", "P", "RGB", "RGBA", "I;16")] + [("a.PGM", "L"), ("a.bmp", "RGB")],
)
def test_dark_is_wall(name, mode, tmp_path):
    grey = np.where(MATRIX, 200, 60).astype(np.uint8)
    image = Image.fromarray(grey.astype(np.uint16) * 257 if mode == "I;16" else grey)
    image.convert(mode, dither=Image.Dither.NONE).save(tmp_path / name)
    assert picture(tmp_path / name) == PICTURE


def test_a_transparent_background_is_floor_and_a_text_pgm_may_have_few_greys(tmp_path):
    pixels = np.zeros((3, 4, 4), np.uint8)
    pixels[..., 3] = 255 * (1 - MATRIX)
    Image.fromarray(pixels).save(tmp_path / "ink.png")
    (tmp_path / "typed.pgm").write_text("P2\n# by hand\n4 3\n1\n" + " ".join(map(str, MATRIX.flat)) + "\n")
    assert picture(tmp_path / "ink.png") == picture(tmp_path / "typed.pgm") == PICTURE


def ros_map(folder, margin=5, **changes):
    """A room of 4 m by 3 m, with its bottom left corner at (1, 2) and a block of 1 m in its top right corner."""
    pixels = np.pad(np.full((30, 40), 254, np.uint8), margin, constant_values=205)
    pixels[margin : margin + 10, margin + 30 : margin + 40] = 0
    origin = (1 + 2j) - 0.1 * margin * (1 + 1j) * np.exp(1j * changes.get("yaw", 0))
    Image.fromarray(255 - pixels if changes.get("negate") else pixels).save(folder / "room.pgm")
    fields = {"image": "room.pgm", "resolution": "1e-1", "origin": [float(origin.real), float(origin.imag), 0]}
    fields["origin"][2] = changes.pop("yaw", 0)
    fields |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196} | changes
    (folder / "map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in fields.items() if value != ""))
    return folder / "map.yaml"


def four_rays(layout, yaw=0):
    """From 0.5 m inside the room's top, and 1 m from its left: to the right, up, left and down."""
    rays = [{"kind": "ir", "angle": k * np.pi / 2, "range": 50} for k in range(4)]
    env = gymnasium.make(ROBOT, layout=layout, sensors=rays, render_mode="rgb_array")
    place = (1 + 2j) + (1 + 2.5j) * np.exp(1j * yaw)
    readings = env.reset(options={"start": (place.real, place.imag, yaw)})[0] + 0.25
    assert env.render().std() > 0
    return readings


@pytest.mark.parametrize("changes", [{}, {"negate": 1}, {"yaw": 0.7}, {"margin": 1000}, {"mode": "trinary"}], ids=str)
def test_the_robot_takes_a_ros_maps_scale_and_origin(changes, tmp_path):
    assert four_rays(ros_map(tmp_path, **changes), changes.get("yaw", 0)) == pytest.approx([2, 0.5, 1, 2.5], abs=1e-5)


def test_the_thresholds_say_what_is_unknown(tmp_path):
    assert four_rays(ros_map(tmp_path, free_thresh=0.3)) == pytest.approx([2, 1, 1.5, 3], abs=1e-5)


def test_robots_start_on_the_floor_of_a_turned_map(tmp_path):
    envs = gymnasium.make_vec(ROBOT, 300, layout=ros_map(tmp_path, yaw=2.0))
    envs.reset(seed=0)
    places = (np.array([complex(s.x, s.y) for s in envs.state]) - (1 + 2j)) * np.exp(-2j)
    assert (places.real > 0).all() and (places.real < 4).all() and (places.imag > 0).all() and (places.imag < 3).all()
    assert not ((places.real > 3) & (places.imag > 2)).any() and np.ptp(places.real) > 2.5


def test_a_grid_takes_a_ros_maps_cells(tmp_path):
    assert picture(ros_map(tmp_path), start=(5, 5), goal=(34, 44)).count(".") == 30 * 40 - 100 - 2


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"image": "gone.pgm"}, {}, "no image file 'gone.pgm'"),
        ({"resolution": ""}, {}, "there is no resolution"),
        ({"resolution": "fine"}, {}, "resolution must be a number"),
        ({"origin": "[0, 0"}, {}, "not valid YAML"),
        ({"image": "!!python/object/apply:os.getcwd []"}, {}, "not valid YAML"),
        ({}, {"cell_size": 2}, "resolution is 0.1 m"),
        ({}, {"legend": {"X": "#"}}, "takes no legend"),
    ],
)
def test_a_bad_ros_map_names_the_cause(changes, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(ROBOT, layout=ros_map(tmp_path, **changes), **options)


def test_files_that_cannot_be_maps(tmp_path):
    with zipfile.ZipFile(tmp_path / "maze.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    (tmp_path / "maze.zip").write_bytes((tmp_path / "maze.xlsx").read_bytes())
    for name in ("torn.png", "torn.npy"):
        (tmp_path / name).write_text("S..G")
    (tmp_path / "empty.npy").touch()
    np.save(tmp_path / "pickled.npy", np.array([[{}]]))
    np.save(tmp_path / "cube.npy", np.ones((2, 2, 2)))
    Image.new("1", (1001, 1000)).save(tmp_path / "large.png")
    Image.new("1", (15_000, 15_000)).save(tmp_path / "vast.png")
    messages = {
        "maze.xlsx": "save it as CSV",
        "maze.zip": "not UTF-8",
        "torn.png": "not a picture",
        "torn.npy": "not an array",
        "empty.npy": "not an array",
        "pickled.npy": "not an array",
        "cube.npy": "must have rows and columns",
        "large.png": "more than 1,000,000 cells",
        "vast.png": "more than 1,000,000 cells",
    }
    for name, message in messages.items():
        with pytest.raises(ValueError, match=message):
            picture(tmp_path / name)

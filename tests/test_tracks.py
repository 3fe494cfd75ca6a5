"""Tracks from tables and files, at full size and as models."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import rl_envs

ID = "rl_envs/LaneKeep-v0"
HEADING = "# x_m,y_m,w_tr_right_m,w_tr_left_m"


def racing_table(size=1.0, rows=150):
    """A kidney, with more room on its left."""
    angles = np.linspace(0, 2 * np.pi, rows, endpoint=False)
    middle = 70 * (1 + 0.35 * np.cos(2 * angles) + 0.15 * np.sin(3 * angles)) * np.exp(1j * angles)
    return size * np.column_stack([middle.real, middle.imag, np.full(rows, 4), np.full(rows, 6)])


def deep_racer_table(size=1.0, swapped=False):
    x, y, right, left = racing_table(size).T
    middle = x + 1j * y
    ahead = np.roll(middle, -1) - np.roll(middle, 1)
    borders = [middle + 1j * ahead / abs(ahead) * room for room in (left, -right)]
    table = np.column_stack([middle, *borders[:: -1 if swapped else 1]]).view(float)
    return table[[0, 1, 1, *range(2, len(table)), 0]]  # One segment has no length, and the last row is the first.


def as_text(table, between=",", heading=HEADING, end="\n"):
    return end.join([heading, *(between.join(f"{number:.6f}" for number in row) for row in table)]) + end


def segments(track):
    return gymnasium.make(ID, track=track).unwrapped.world.road.segments


@pytest.mark.parametrize("size", [1, 0.076])
@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_the_expert_laps_a_track_from_a_file(size, suffix, tmp_path):
    path = tmp_path / f"track{suffix}"
    np.save(path, deep_racer_table(size)) if suffix == ".npy" else path.write_text(as_text(racing_table(size)))
    envs = gymnasium.make_vec(ID, 20, track=path)
    assert rl_envs.evaluate(envs, rl_envs.expert(envs), 20).success_rate == 1
    assert envs.world.scale == pytest.approx(1 / size, rel=1e-4)
    seen = envs.reset(options={"start": {}})[0][0]
    assert seen[4:6] == pytest.approx((6, 4), abs=0.1) and seen[6] > 0  # It runs anticlockwise.
    stored = gymnasium.make(EnvSpec.from_json(gymnasium.make(ID, track=path).spec.to_json()))
    assert (stored.unwrapped.world.road.segments == envs.world.road.segments).all()


@pytest.mark.parametrize(
    "track", ["oval", "figure8", "generated", [(0, 0, 6, 6), (90, 0, 6, 6), (90, 60, 6, 6), (0, 60, 6, 6)]]
)
def test_the_expert_laps_other_tracks(track):
    envs = gymnasium.make_vec(ID, 200, track=track)
    assert rl_envs.evaluate(envs, rl_envs.expert(envs), 200).success_rate == 1


def test_a_model_with_a_hairpin_gets_a_smaller_car():
    end = 5 + np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 12))
    track = [(point.real, point.imag, 1.1, 1.1) for point in (*end, *-end)]
    envs = gymnasium.make_vec(ID, 20, track=track)
    assert envs.world.scale > 10 / 2.2 and rl_envs.evaluate(envs, rl_envs.expert(envs), 20).success_rate == 1


def test_the_borders_may_come_in_either_order():
    assert segments(deep_racer_table()) == pytest.approx(segments(deep_racer_table(swapped=True)))


TABLE = racing_table()
SAVED_AS = {
    "by a spreadsheet on Windows": "\ufeff" + as_text(TABLE, heading="x_m,y_m,w_tr_right_m,w_tr_left_m", end=",,\r\n"),
    "with decimal commas": as_text(TABLE, ";").replace(".", ","),
    "with spaces": as_text(TABLE, ",  ", "# my track, 2026\n\n") + "\n\n",
    "with tabs and no heading": as_text(TABLE, "\t", ""),
    "with the left first": as_text(TABLE[:, [0, 1, 3, 2]], heading="# x,y,w_left,w_right"),
    "with more columns": as_text(
        np.column_stack([TABLE[:, 2:], np.ones(150), TABLE[:, :2]]), heading="right,left,bank,x,y"
    ),
    "closed by hand": as_text([*TABLE, TABLE[0]]),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_track(how, tmp_path):
    (tmp_path / "track.csv").write_bytes(SAVED_AS[how].encode())
    assert segments(tmp_path / "track.csv") == pytest.approx(segments(TABLE), abs=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,3", "row 9 .* has 3 numbers; it needs 4"),
        ("1,2,,4", "row 9 .* not all numbers"),
        ("1,2,wide,4", "row 9 .* not all numbers"),
        ("#REF!,2,3,4", "row 9 .* not all numbers"),
        ("1,200.5,2,3,4", "row 9 .* has 5 numbers"),
        ("1,nan,3,4", "row 9 .* must be finite"),
        ("90,25,-3,4", "row 9 .* some width on each side"),
        ("160,45,4,4", "bends too tightly, for the car at row (8|9|10)"),
    ],
)
def test_a_malformed_track_gets_a_message_that_names_the_row(line, message, tmp_path):
    lines = as_text(TABLE).splitlines()
    lines[8] = line
    (tmp_path / "track.csv").write_text("\n".join(lines))
    with pytest.raises(ValueError, match=message):
        segments(tmp_path / "track.csv")


@pytest.mark.parametrize(
    ("track", "message"),
    [
        ("ovel", "did you mean 'oval'"),
        ("missing.csv", "no track file"),
        (TABLE[:, :2], "row 0 of track has 2 numbers; it needs 4 or 6"),
        (TABLE[:2], "at least three"),
        (TABLE * (1000, 1000, 1, 1), "must be from 40 to 100,000"),
        (np.zeros((100_001, 4)), "the limit is 100,000"),
    ],
)
def test_a_track_that_cannot_be_used_is_explained(track, message):
    with pytest.raises(ValueError, match=message):
        segments(track)


def test_progress_is_counted_across_the_start_in_both_directions():
    env = gymnasium.make(ID, track="oval").unwrapped
    for distance, pedal in ((-1, 1), (1, -1)):
        env.reset(options={"start": {"distance": distance}})
        speeds = [env.step([pedal, 0])[4]["forward_speed"] for _ in range(5)]
        assert np.diff(speeds) == pytest.approx(pedal, abs=0.02) and abs(env.state.cars[0].driven) > 2

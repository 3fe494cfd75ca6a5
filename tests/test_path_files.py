"""Paths from CSV files, and subjects that turn corners, stop and are logged with noise."""

import gymnasium
import numpy as np
import pytest
from conftest import twins
from gymnasium.envs.registration import EnvSpec
from test_filming import ORBIT, flight, rms

from rl_envs.testing.tools import assert_same

TRACKER = "rl_envs/QuadrotorFast-v0"
# Seconds, x and y: two street corners, with a stop of 10 s between them.
WALK = np.array([(0, 0, 0), (20, 28, 0), (35, 28, 21), (45, 28, 21), (55, 28, 35), (75, 0, 35)], float)


def truth(times):
    return np.column_stack([np.interp(times, WALK[:, 0], axis) for axis in WALK[:, 1:].T])


@twins("DroneShot")
@pytest.mark.parametrize("shot", ["orbit", "chase"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_noisy_walk_is_filmed_from_its_log(id, shot, seed, tmp_path):
    times, file = np.arange(76), tmp_path / "walk.csv"
    logged = truth(times) + np.random.default_rng(seed).normal(0, 0.5, (76, 2))
    np.savetxt(file, np.column_stack([times, logged]), "%.2f", ",", header="time,x,y", comments="")
    log = flight(id, steps=1500, path=file, shot=shot, duration=75)
    astray = np.linalg.norm(log["target_position"][:, 0, :2] - truth(np.arange(1501) / 20), axis=1)
    headings = np.unwrap(log["target_heading"][:, 0])
    print(
        f"{rms(log['position_error']):.3f} m, {np.degrees(rms(log['look_at_error'])):.3f}°, {rms(astray):.2f} m astray"
    )
    assert log["alive"].all() and log["target_in_frame"][60:].all()
    assert rms(log["position_error"]) < 0.15 and rms(log["look_at_error"]) < np.radians(1)
    assert rms(astray) < 0.5  # The log itself is 0.71 m off.
    assert headings[[180, 800, 1400]] == pytest.approx([0, np.pi / 2, np.pi], abs=0.15)
    assert np.abs(np.diff(headings)).max() / 0.05 < 0.2


@pytest.mark.parametrize(
    "path",
    [[(0, 0), (6, 0), (6, 6), (12, 6)], [(0, 0), (9, 0), (0, 0)], [(0, 0), (8, 0), (8, 8), (0, 8), (0, 0)]],
    ids=str,
)
def test_a_subject_turns_street_corners_and_doubles_back(path):
    log = flight(ORBIT, steps=700, path=path)
    places = log["target_position"][:, 0, :2]
    assert max(np.linalg.norm(places - corner, axis=1).min() for corner in path) < 1.25
    assert log["alive"].all() and rms(log["position_error"]) < 0.15
    assert np.abs(np.diff(np.unwrap(log["target_heading"][:, 0]))).max() / 0.05 < 0.55  # One lap takes only 12 s.


def targets(path, steps=40, **options):
    env = gymnasium.make(TRACKER, path=path, gravity=0, bound=1e4, **options).unwrapped
    env.reset(seed=0, options={"start": {}})
    return np.array([(env.step([-1] * 4), env.state.target_position)[1] for _ in range(steps)])


CLEAN = "t,x,y,z\n0,0,0,2\n0.5,1,0,2\n1.5,1,0.5,3\n"


def test_a_logged_target_keeps_to_its_times_and_then_stops(tmp_path):
    (file := tmp_path / "log.csv").write_text(CLEAN)
    expected = [(0.5, 0, 2), (1, 0, 2), (1, 0.25, 2.5), (1, 0.5, 3), (1, 0.5, 3)]
    np.testing.assert_allclose(targets(file)[[4, 9, 19, 29, 39]], expected, atol=2e-3)
    with pytest.raises(ValueError, match="leave speed out"):
        targets(file, speed=2)
    env = gymnasium.make(TRACKER, path=file)
    assert_same(gymnasium.make(EnvSpec.from_json(env.spec.to_json())).reset(seed=0), env.reset(seed=0), "its spec")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n,,,\r\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.partition("\n")[2],
        "# timestamp tx ty tz qw\n100 0 0 2 1\n100.5 1 0 2 1\n101.5 1 0.5 3 1",
        ',"Z (m)","Y (m)",X [cm],note,time_ms\n0,2,0,0,start,0\n1,2,0,100,,500\n2,3,0.5,100,end,1500',
        "My flight\n\ntime,pos_x,pos_y,pos_z\n2027-01-04T09:59:59.5Z,0,0,2\n2027-01-04T10:00:00Z,1,0,2\n"
        "2027-01-04 11:00:01+01:00,1,0.5,3",
        "time,x,y,z\n9:00:00.5,0,0,2\n09:00:01,1,0,2\n9:00:02,1,0,3\n9:00:02,1,1,3",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_ones_path(text, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(text.encode())
    np.testing.assert_allclose(targets(str(tmp_path / "saved.csv")), targets(tmp_path / "clean.csv"), atol=1e-9)


def test_a_file_with_no_times_is_a_list_of_waypoints(tmp_path):
    (file := tmp_path / "points.csv").write_text("x,y\n0,0\n1,0\n1,2\n")
    assert (targets(file, speed=2) == targets([(0, 0), (1, 0), (1, 2)], speed=2)).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,0,1\n1,5,1\n2,5,2", "may hold time, x and y, or x, y and z"),
        ("time,lat,lon\n0,48.1,11.5\n1,48.2,11.5", "has the columns time, lat, lon"),
        ("t,x,y\n0,0,0\n2,1,0\n1,2,0", "line 4 .* goes back in time"),
        ("t,x,y\n0,0,0\n1,,0\n2,2,0", "line 3 .* needs a number for each of t, x, y"),
        ("t,x,y\n0,0,0\n1,nan,0", "line 3 .* not finite"),
        ("t,x,y\n1799000000000,0,0\n1799000001000,1,0", "time_ms"),
        ("t,x (px),y (px)\n0,0,0\n1,1,0", r"'x \(px\)'.*in m, cm"),
        ("t,x,y,z\n0,0,0,0\n1,1,0,2", "height above the ground"),
        ("x,y\n", "at least two rows"),
        (None, "there is no path file"),
    ],
)
def test_a_bad_file_names_its_fault(text, cause, tmp_path):
    if text:
        (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(TRACKER, path=str(tmp_path / "bad.csv"))

"""The 26 shots, sequences of them, the zoom, and the film that comes out."""

import gymnasium
import numpy as np
import pytest
from conftest import twins
from test_filming import SHOT, flight, rms

import rl_envs
from rl_envs.worlds.filming.shots import NAMES

SEQUENCE = [("establish", 8), ("orbit", 10), ("reveal", 16), ("lead", 12), ("flythrough", 16), ("bird", 12)]


def test_there_are_26_and_any_draws_them_all():
    envs = gymnasium.make_vec(SHOT, 500, shot="any")
    envs.reset(seed=0)
    assert len(set(NAMES)) == len(set(envs.state.shot)) == 26


@twins("DroneShot")
@pytest.mark.parametrize("shot", NAMES)
def test_the_expert_holds_every_shot(id, shot):
    log = flight(id, 100 if "Fast" in id else 4, shot=shot)
    print(f"{rms(log['position_error']):.3f} m, {np.degrees(rms(log['look_at_error'])):.3f}°")
    assert log["alive"].all() and rms(log["position_error"]) < 0.15 and rms(log["look_at_error"]) < np.radians(1)


def change(values):
    return float(np.ptp(values, axis=0).max())


@pytest.mark.parametrize(
    ("shot", "drone", "camera"),
    [
        ("fixed", "hovers", "holds"),
        ("pan", "hovers", "pans"),
        ("tilt", "hovers", "tilts"),
        ("moving_pan", "flies level", "pans"),
        ("moving_tilt", "flies level", "tilts"),
        ("pedestal", "climbs", "holds"),
        ("bird", "climbs", "looks down"),
        ("moving_bird", "flies level", "looks down"),
        ("survey", "flies level", "holds"),
        ("flythrough", "flies level", "holds"),
        ("pan_follow", "flies level", "follows"),
        ("tilt_follow", "flies level", "follows"),
        ("rail", "flies level", "follows"),
        ("reveal", "climbs", "follows"),
    ],
)
def test_a_shot_over_the_ground_does_what_its_name_says(shot, drone, camera):
    log = {
        key: values[:, 0] for key, values in flight(SHOT, shot=shot, path="circle", speed=0.7, start_offset=0).items()
    }
    x, y, z = log["drone_position"][60:].T
    assert change(y) < 0.05  # The subject walks round a circle, and the drone takes no notice.
    assert (change(x) > 8, z[-1] - z[0] > 5) == (drone == "flies level", drone == "climbs")
    assert (change(x) < 0.05, change(z) < 0.05) == (drone != "flies level", drone != "climbs")

    ahead, sight = log["camera_direction"][60:], (log["target_position"] - log["drone_position"])[60:]
    pans, tilts = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])), np.arcsin(ahead[:, 2])
    if camera == "follows":
        assert (ahead * sight).sum(axis=1) / np.linalg.norm(sight, axis=1) == pytest.approx(1, abs=2e-3)
    elif camera == "looks down":
        assert ahead[:, 2].max() < -0.9999
    else:
        assert (change(pans) > 0.5, change(tilts) > 0.5) == (camera == "pans", camera == "tilts")
        assert (change(pans) < 0.01, change(tilts) < 0.01) == (camera != "pans", camera != "tilts")
    if shot == "rail":
        assert x == pytest.approx(log["target_position"][60:, 0], abs=0.05)


@twins("DroneShot")
def test_the_gate_and_the_wall_are_solid(id):
    for shot, start in (("flythrough", (-2, 6, 3)), ("flythrough", (-2, 4.4, 3)), ("reveal", (0, 8, 1))):
        env = gymnasium.make(id, shot=shot, path="still", bound=50)
        pan = 0 if shot == "flythrough" else -np.pi / 2
        env.reset(options={"start": {"position": start, "pan": pan}})
        assert any(env.step([0.5, 0, 0, 0, 0])[2] for _ in range(25)) == (start[1] != 6)


def test_the_reveal_hides_its_subject_and_pays_meanwhile():
    envs = gymnasium.make_vec(SHOT, 20, shot="reveal", observation="segmentation", resolution=(65, 65))
    seen, expert, shown = envs.reset(seed=0)[0], rl_envs.expert(envs), []
    for step in range(400):
        seen, rewards, _, _, info = envs.step(expert(seen))
        if step > 60:
            shown.append([info["target_in_frame"], seen[:, 32, 32] == 2])
            assert rewards.min() > 0.99
    said, drawn = np.swapaxes(shown, 0, 1)
    assert (said == drawn).mean() > 0.998 and not said[0].any() and said[-1].all()


@twins("DroneShot")
def test_a_sequence_has_no_jump_and_the_expert_holds_it(id):
    def wanted_points(dt):
        env = gymnasium.make(SHOT, sequence=SEQUENCE, dt=dt)
        seen, expert, points, over = env.reset(seed=1)[0], rl_envs.expert(env), [], False
        while not over:
            seen, _, crashed, over, _ = env.step(expert(seen))
            s = env.unwrapped.state
            points.append([s.wanted, np.add(s.target_position, s.gaze)])
            assert not crashed
        assert len(points) == round(74 / dt)
        return np.array(points)

    # At a jump in a point or in its velocity, these would grow as the steps shrink.
    for dt in (0.05, 0.01) if "Fast" in id else ():
        speed, acceleration = (
            np.linalg.norm(np.diff(wanted_points(dt), n, axis=0), axis=2).max() / dt**n for n in (1, 2)
        )
        print(f"dt {dt}: at most {speed:.2f} m/s and {acceleration:.2f} m/s²")
        assert speed < 8 and acceleration < 6
    log = flight(id, 20 if "Fast" in id else 1, steps=1480, sequence=SEQUENCE)
    print(f"{rms(log['position_error']):.3f} m, {np.degrees(rms(log['look_at_error'])):.3f}°")
    assert log["alive"].all() and rms(log["position_error"]) < 0.15
    assert rms(log["look_at_error"].reshape(1481, -1).mean(axis=1)) < np.radians(1)


@twins("DroneShot")
@pytest.mark.parametrize(
    ("shot", "framing", "share"),
    [("orbit", "long", 0.3), ("establish", "medium", 0.5), ("flyby", "close", 0.8), ("ascent", 0.4, 0.4)],
)
def test_the_zoom_gives_the_subject_the_height_that_was_asked_for(id, shot, framing, share):
    env = gymnasium.make(id, shot=shot, zoom=True, framing=framing).unwrapped
    camera = gymnasium.make(
        id, shot=shot, zoom=True, framing=framing, observation="segmentation", resolution=(240, 240)
    ).unwrapped
    seen, expert, heights = env.reset(seed=0)[0], rl_envs.expert(env), []
    for step in range(400):
        seen = env.step(expert(seen))[0]
        if step >= 60 and step % 7 == 0:
            camera.set_state(env.get_state())
            heights.append((camera.observe() == 2).any(axis=1).mean())
    print(f"from {min(heights) / share:.3f} to {max(heights) / share:.3f} of the framing")
    assert heights == pytest.approx([share] * len(heights), rel=0.1)


@pytest.mark.parametrize("shot", ["flyover", "descent_over"])
def test_a_film_is_never_upside_down(shot):
    env = gymnasium.make(SHOT, shot=shot, altitude=1.8, camera="onboard", render_mode="rgb_array", width=64).unwrapped
    seen, expert, tops, bottoms = env.reset(seed=0)[0], rl_envs.expert(env), [], []
    for _ in range(400):
        seen = env.step(expert(seen))[0]
        _, green, blue = env.render().astype(int).transpose(2, 0, 1)
        is_sky = (blue >= green) & (blue > 200)
        tops.append(is_sky[0].mean()), bottoms.append(is_sky[-1].mean())
    assert env.state.tilt < -2.5 and tops[-1] > 0.5 and max(bottoms) == 0

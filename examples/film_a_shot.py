"""Film a sequence of shots as an MP4, and plot an ORBIT's flown path over the lecture's equation.

The film needs the extra `video`. Pass --small for a quick run.
"""

import sys
from pathlib import Path

import gymnasium
import imageio.v2 as imageio
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

import rl_envs

IS_SMALL = "--small" in sys.argv
SEQUENCE = [("establish", 8), ("orbit", 14), ("flyover", 12), ("lateral", 8), ("ascent", 10)]
RADIUS, OMEGA, FRAME_RATE = 6.0, 0.4, 20
Path("out").mkdir(exist_ok=True)


def flight(env, steps):
    """Lets the expert fly, and gives the info after the reset and after each step."""
    pilot = rl_envs.expert(env)
    observation, info = env.reset(seed=0)
    yield info
    for _ in range(steps):
        observation, _, _, _, info = env.step(pilot(observation))
        yield info


env = gymnasium.make(
    "rl_envs/DroneShotFast-v0",
    sequence=SEQUENCE,
    camera="onboard",
    render_mode="rgb_array",
    width=64 if IS_SMALL else 640,
)
frames = FRAME_RATE * sum(seconds for _, seconds in SEQUENCE)
with imageio.get_writer("out/film_a_shot.mp4", format="FFMPEG", fps=FRAME_RATE) as film:
    for _ in track(flight(env, frames - 1), "filming", frames):
        film.append_data(env.render())
print(f"saved {frames / FRAME_RATE:g} s of film in out/film_a_shot.mp4")

STEPS = 400
infos = list(flight(gymnasium.make("rl_envs/DroneOrbitFast-v0", radius=RADIUS, angular_speed=OMEGA), STEPS))

# Points on the ground as complex numbers, so that turning is multiplying.
flown, subject = (
    np.array([complex(*info[key][:2]) for info in infos]) for key in ("drone_position", "target_position")
)
heading = np.exp(1j * np.array([info["target_heading"] for info in infos]))
theta_0 = np.angle((flown[0] - subject[0]) / heading[0])
wanted = subject + heading * RADIUS * np.exp(1j * (np.arange(STEPS + 1) * OMEGA / FRAME_RATE + theta_0))
print(f"at the end the drone is {abs(flown - wanted)[-1]:.3f} m from the wanted point, seen from above")

figure, (world, system) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
for path, style in ((wanted, {"label": "wanted", "lw": 5, "c": "orange"}), (flown, {"label": "flown"})):
    world.plot(path.real, path.imag, **style)
    system.plot(((path - subject) / heading).real, ((path - subject) / heading).imag, **style)
world.plot(subject.real, subject.imag, "k--", label="subject")
world.set(title="over the ground", xlabel="x (m)", ylabel="y (m)", aspect="equal")
system.set(title="in the target's system", xlabel="ahead (m)", ylabel="left (m)", aspect="equal")
world.legend()
figure.savefig("out/film_a_shot.png")

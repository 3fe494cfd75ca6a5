"""Fly an ORBIT, save the film, and plot the flown path over the lecture's equation. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import imageio.v3 as imageio
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

import rl_envs

STEPS = 20 if "--small" in sys.argv else 400
RADIUS, OMEGA, FRAME_RATE = 6.0, 0.4, 20

env = gymnasium.make(
    "rl_envs/DroneOrbitFast-v0",
    radius=RADIUS,
    angular_speed=OMEGA,
    camera="onboard",
    render_mode="rgb_array",
    width=400,
)
pilot = rl_envs.expert(env)
observation, info = env.reset(seed=0)
infos, film = [info], []
for _ in track(range(STEPS), "filming"):
    observation, _, _, _, info = env.step(pilot(observation))
    infos.append(info)
    film.append(env.render())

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

Path("out").mkdir(exist_ok=True)
figure.savefig("out/film_a_shot.png")
imageio.imwrite("out/film_a_shot.gif", film[::2], duration=2000 / FRAME_RATE, loop=0)

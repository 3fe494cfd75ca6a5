"""The textbooks' worlds on one sheet, the finite ones with their optimal values and policy."""

import gymnasium
from PIL import Image

import rl_envs
from rl_envs.tabular import value_iteration

WIDTH, HEIGHT, GAP, IN_A_ROW = 560, 380, 10, 2
GAMMAS = {"Bandit": None, "FourByThree": 1, "TeleportGrid": 0.9, "CarRental": 0.9, "Gambler": 1, "Blackjack": 1}
GAMMAS |= {"RandomWalk": 1, "WindyGrid": 1, "DynaMaze": 0.95, "MountainCar": None}


def picture_of(name, gamma):
    env = gymnasium.make(f"rl_envs/{name}-v0", render_mode="rgb_array", width=WIDTH, height=HEIGHT)
    observation, expert = env.reset(seed=3)[0], rl_envs.expert(env)
    if gamma:
        best = value_iteration(env, gamma)
        env.unwrapped.overlay(values=best.values, policy=best.policy, caption=f"gamma {gamma}")
    for step in range(0 if gamma else 60):
        observation = env.step(step if name == "Bandit" and step < 10 else expert(observation))[0]
    return Image.fromarray(env.render())


def draw(path):
    sheet = Image.new("RGB", (IN_A_ROW * (WIDTH + GAP) - GAP, len(GAMMAS) // IN_A_ROW * (HEIGHT + GAP) - GAP), "white")
    for k, (name, gamma) in enumerate(GAMMAS.items()):
        sheet.paste(picture_of(name, gamma), (k % IN_A_ROW * (WIDTH + GAP), k // IN_A_ROW * (HEIGHT + GAP)))
    sheet.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)

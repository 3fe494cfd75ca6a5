"""What is timed beside what, and the ratio that is wanted."""

from workers import Side

from rl_envs.worlds.robot.floor import OBSTACLE_ROOM

SIZES = (1, 16, 256, 4096, 65536)
PIXELS = {"envs": 256, "num_threads": 1, "observation": "pixels"}
# Its intersection changes the traffic's constants for the whole process, so that comes last.
HIGHWAY_ENV = {
    "Highway": "highway-v0",
    "Overtake": "two-way-v0",
    "Merge": "merge-v0",
    "LaneKeep": "racetrack-v0",
    "Parking": "parking-v0",
    "Intersection": "intersection-v0",
}
ONE_CORE = {"envs": 4096, "num_threads": 1}


def around(**middles):
    return {name: {"uniform": (0.9 * middle, 1.1 * middle)} for name, middle in middles.items()}


SIX_RANGES = {
    "CartPole": around(gravity=9.8, cart_mass=1, pole_mass=0.1, half_length=0.5, force=10, start_range=0.05),
    "QuadrotorFast": around(gravity=9.81, speed=0.5, alive_bonus=4)
    | {"vehicle": around(mass=0.43, arm=0.125, yaw_torque=0.001)},
}


def count(envs):
    return f"{envs:,} envs" if envs > 1 else "one env"


def ours(case, name, label="", **arguments):
    return Side(label, case, {"id": f"rl_envs:rl_envs/{name}-v0", **arguments})


def gymnasiums(case, id, **arguments):
    return Side("Gymnasium", case, {"id": id, **arguments})


def pyflyt(case, **arguments):
    return Side("PyFlyt", case, {"id": "PyFlyt.gym_envs:PyFlyt/QuadX-Hover-v4", **arguments}, "pyflyt")


def crazyflow(envs):
    return Side("crazyflow", "crazyflow", {"envs": envs}, "crazyflow")


def others(envs, envpool=None, gymnax=None):
    named = (("EnvPool", "envpool", envpool if envs <= 4096 else None), ("gymnax", "gymnax", gymnax))
    return [Side(name, peer, {"id": id, "envs": envs}, peer) for name, peer, id in named if id]


def comparisons():
    """What is timed, the least ratio wanted, our side, and the peers of which the fastest counts."""
    irsim = Side("IR-SIM", "irsim", {"outlines": OBSTACLE_ROOM}, "irsim")
    for name, id in (("Cliff", "CliffWalking-v1"), ("CartPole", "CartPole-v1")):
        yield f"{name}, `make`", 4, ours("single", name), gymnasiums("single", id)
        yield f"{name}, reset", 2, ours("resets", name), gymnasiums("resets", id)
    for name, id, options, gymnax in (
        ("Blackjack", "Blackjack-v1", {"sab": True}, None),
        ("MountainCar", "MountainCar-v0", {}, "MountainCar-v0"),
    ):
        yield f"{name}, `make`", 3, ours("single", name), gymnasiums("single", id, **options)
        yield f"{name}, 4,096 envs", 2, ours("batch", name, envs=4096), *others(4096, id, gymnax)
    yield (
        "Blackjack, `make`, as a tuple",
        3,
        ours("single", "Blackjack", observation="tuple"),
        gymnasiums("single", "Blackjack-v1", sab=True),
    )
    yield (
        "GridWorld, `make`, slippery",
        2,
        ours("single", "GridWorld", slip=2 / 3),
        gymnasiums("single", "FrozenLake8x8-v1"),
    )
    for envs in SIZES:
        numpy_cart_pole = gymnasiums("batch", "CartPole-v1", envs=envs)
        if envs > 1:
            yield (
                f"CartPole, {count(envs)}, one thread",
                8 if envs < 4096 else 7,
                ours("batch", "CartPole", envs=envs, num_threads=1),
                numpy_cart_pole,
            )
        yield (
            f"CartPole, {count(envs)}",
            2,
            ours("batch", "CartPole", envs=envs),
            numpy_cart_pole,
            *others(envs, "CartPole-v1", "CartPole-v1"),
        )
    yield (
        "CartPole, reset of 4,096 envs",
        2,
        ours("resets", "CartPole", envs=4096),
        gymnasiums("resets", "CartPole-v1", envs=4096),
    )
    yield (
        "Cliff, 4,096 envs, one thread, against cart-pole",
        9,
        ours("batch", "Cliff", envs=4096, num_threads=1),
        gymnasiums("batch", "CartPole-v1", envs=4096),
    )
    for envs in SIZES:
        sync = [gymnasiums("batch", "CliffWalking-v1", envs=envs)] * (envs <= 16)
        yield (
            f"Cliff, {count(envs)} (gymnax: four rooms)",
            2,
            ours("batch", "Cliff", envs=envs),
            *sync,
            *others(envs, "CliffWalking-v0", "FourRooms-misc"),
        )
    for mode in ("SameStep", "Disabled"):
        sync = gymnasiums(
            "batch",
            "CartPole-v1",
            envs=256,
            vectorization_mode="sync",
            vector_kwargs={"autoreset_mode": "SameStep"},
        )
        yield (
            f"CartPole, 256 envs, {mode}",
            2,
            ours("batch", "CartPole", envs=256, autoreset_mode=mode),
            sync,
            *others(256, gymnax="CartPole-v1"),
        )
    yield "Quadrotor, `make`", 30, ours("single", "Quadrotor", chunk=100), pyflyt("single", chunk=20)
    yield "Quadrotor, reset", 100, ours("resets", "Quadrotor"), pyflyt("resets")
    yield "QuadrotorFast, `make`", 500, ours("single", "QuadrotorFast"), pyflyt("single", chunk=20)
    for envs, wanted in ((1, 2), (256, 2), (4096, 40)):
        yield (
            f"QuadrotorFast, {count(envs)}",
            wanted,
            ours("batch", "QuadrotorFast", envs=envs),
            crazyflow(envs),
        )
    yield "DroneOrbit, `make`", 20, ours("single", "DroneOrbit", chunk=100), pyflyt("single", chunk=20)
    yield "DroneOrbitFast, 4,096 envs", 15, ours("batch", "DroneOrbitFast", envs=4096), crazyflow(4096)
    yield "DroneCinema, `make`", 2, ours("single", "DroneCinema", chunk=100), pyflyt("single", chunk=20)
    yield "DroneCinemaFast, 4,096 envs", 2, ours("batch", "DroneCinemaFast", envs=4096), crazyflow(4096)
    yield "SonarGoal, `make`", 2, ours("single", "SonarGoal"), irsim
    yield "SonarRobot, `make`", 100, ours("single", "SonarRobot"), irsim
    yield "SonarRobot, 4,096 envs", 2000, ours("batch", "SonarRobot", envs=4096), irsim
    yield (
        "Cliff, 768×256 frames",
        3,
        ours("frames", "Cliff", width=768, height=256),
        gymnasiums("frames", "CliffWalking-v1"),
    )
    yield "CartPole, 600×400 frames", 2, ours("frames", "CartPole"), gymnasiums("frames", "CartPole-v1")
    film = {"camera": "onboard", "width": 84, "height": 84, "by_expert": True}
    yield (
        "DroneOrbitFast, 84×84 onboard frames",
        2,
        ours("frames", "DroneOrbitFast", **film),
        ours("frames", "DroneOrbit", "PyBullet twin", **film),
    )
    for name, id in HIGHWAY_ENV.items():
        theirs = Side("highway-env", "single", {"id": f"highway_env:{id}", "chunk": 4 if name == "Highway" else 10})
        yield f"{name}, `make`", 5000 if name == "Highway" else 500, ours("single", name, chunk=100), theirs
        if name == "Highway":
            yield "Highway, 256 envs, one thread", 12000, ours("batch", name, envs=256, num_threads=1), theirs
    tiny = {"id": "panda_gym:PandaPickAndPlace-v3", "renderer": "Tiny", "render_width": 64, "render_height": 64}
    yield "Grasp, `make`", 20, ours("single", "Grasp", chunk=20), Side("panda-gym", "frames", tiny, "panda")
    coinrun = Side("Procgen", "procgen", {"game": "coinrun", "envs": 256}, "procgen")
    for name in ("DroneOrbitFast", "DroneCinemaFast", "QuadrotorFast", "Cliff", "CartPole", "RatMaze", "SonarRobot"):
        yield f"{name}, 64×64 pixels, 256 envs, one thread", 2, ours("batch", name, **PIXELS), coinrun
    yield (
        "CartPole, Stable-Baselines3 adapter, 256 envs",
        20,
        *(Side("`make_vec_env`", "sb3", {"ours": o, "envs": 256}) for o in (True, False)),
    )


def scalings():
    """As `comparisons`, against ourselves."""
    for name in ("QuadrotorFast", "DroneOrbitFast", "SonarRobot"):
        one = ours("batch", name, "one thread", envs=65536, num_threads=1)
        yield (
            f"{name}, 65,536 envs, two threads",
            1.8 if name == "QuadrotorFast" else 1.6,
            ours("batch", name, envs=65536, num_threads=2),
            one,
        )
    for name, envs in (
        ("CartPole", 4096),
        ("CartPole", 65536),
        ("Cliff", 65536),
        ("RatMaze", 4096),
        ("QuadrotorFast", 256),
        ("QuadrotorFast", 4096),
        ("SonarRobot", 1024),
    ):
        one = ours("batch", name, "one thread", envs=envs, num_threads=1)
        yield f"{name}, {count(envs)}, default threads", 0.91, ours("batch", name, envs=envs), one
    for name in ("CartPole", "QuadrotorFast", "SonarRobot"):
        yield (
            f"{name}, 40,960 envs, one thread",
            0.8,
            *(ours("batch", name, "4,096 envs", envs=n, num_threads=1) for n in (40960, 4096)),
        )
    quadrotors = ours("batch", "QuadrotorFast", "QuadrotorFast, a step", **ONE_CORE)
    yield "DroneOrbitFast, 4,096 envs, one thread", 0.5, ours("batch", "DroneOrbitFast", **ONE_CORE), quadrotors
    positions = ours("field_reads", "QuadrotorFast", envs=4096, field="position")
    yield "QuadrotorFast, reading 4,096 envs' positions", 1, positions, quadrotors
    yield (
        "Highway, 500 cars (level: 0.1)",
        0.0833,
        *(ours("batch", "Highway", "50 cars", envs=16, cars=n, num_threads=1) for n in (500, 50)),
    )
    yield "Grasp, reset", 0.1, ours("resets", "Grasp"), ours("single", "Grasp", "a step", chunk=20)
    yield (
        "Grasp, 2 envs in async mode",
        1.7,
        *(ours("batch", "Grasp", "sync mode", envs=2, vectorization_mode=mode) for mode in ("async", "sync")),
    )
    small = ours("batch", "DroneOrbitFast", "64×64, one thread", **PIXELS)
    two = ours("batch", "DroneOrbitFast", **PIXELS | {"num_threads": 2})
    yield "DroneOrbitFast, pixels, two threads", 1.7, two, small
    for side in (128, 256):
        larger = ours("batch", "DroneOrbitFast", **PIXELS, resolution=(side, side))
        yield f"DroneOrbitFast, {side}×{side} pixels, in step with their number", (64 / side) ** 2, larger, small
    for name, ranges in SIX_RANGES.items():
        sides = ours("batch", name, **ONE_CORE, **ranges), ours("batch", name, "none drawn", **ONE_CORE)
        yield f"{name}, 4,096 envs, one thread, six options drawn", 0.6, *sides
    yield (
        "RatMaze of 316×316, grid observation (level: 0.1)",
        0.08,
        *(ours("single", "RatMaze", "100×100", chunk=100, size=(n, n), layout_seed=0) for n in (316, 100)),
    )
    yield (
        "SonarRobot among 1,200 walls",
        0.33,
        *(Side("12 walls", "robots_among", {"side": side, "envs": 1024}) for side in (60, 6)),
    )
    position = {"observation": "position"}
    yield (
        "RatMaze of 1,000×1,000, position",
        0.5,
        ours("on_a_large_map", "RatMaze", **position),
        ours("single", "RatMaze", "7×7", **position),
    )

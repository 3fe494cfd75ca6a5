"""One run of a world's tuned learner, timed from the call to its return.

Usage: timed_learning.py ID SEED FOLDER [OBSERVATION]
"""

import copy
import json
import sys
import time
from pathlib import Path

from rl_envs import deep
from rl_envs.deep.tuned import usual_algorithm


def passes_the_study(policy):
    from rl_envs.worlds.tracker.study import fly_the_starts

    # PyBullet is slow, so it is asked only about a policy that has passed on the twin.
    flights = (fly_the_starts(f"rl_envs/{name}-v0", policy) for name in ("QuadrotorFast", "Quadrotor"))
    return all(survived.all() and returns.mean() > 886.1 for returns, survived in flights)


def main(name, seed, folder, observation=None):
    id, copies = f"rl_envs/{name}", []
    keep = (lambda so_far: copies.append(copy.deepcopy(so_far))) if name == "Quadrotor-v0" else None
    began = time.perf_counter()
    trained = getattr(deep, usual_algorithm(id))(
        id, seed=int(seed), options=observation and {"observation": observation}, on_progress=keep
    )
    seconds = time.perf_counter() - began

    passed = next((each.curve.seconds[-1] for each in copies if passes_the_study(each.policy)), None)
    Path(folder).mkdir(parents=True, exist_ok=True)
    trained.save(Path(folder, "policy.npz"))
    Path(folder, "times.json").write_text(json.dumps({"seconds": seconds, "passed": passed}))


if __name__ == "__main__":
    main(*sys.argv[1:])

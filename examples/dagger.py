"""DAgger (Ross, Gordon and Bagnell, 2011) for the examples that learn from pixels. It is not run by itself."""

import numpy as np
import torch

from rl_envs.deep.descent import Descent
from rl_envs.deep.spaces import Seen


def imitate(envs, student, teacher, seed, rounds, steps, updates, noise, remembered=None):
    """The teacher reads the state and says what to do. It acts at first, and then the student does.

    Each round plays some steps of the batch, and then fits the student to the last `remembered` rounds, or to all.
    """
    network, descent, random = student.network, Descent(student.network.actor), np.random.default_rng(seed)
    observations, _ = envs.reset(seed=1000 * seed)
    seen, wanted = [], []
    for round in range(rounds):
        for _ in range(steps):
            advice = teacher(envs.observe("state"))
            seen.append(network.spaces.read(observations))
            wanted.append(torch.from_numpy(advice))
            is_advised = random.random((envs.num_envs, 1)) < max(0.2, 1 - round / 3)
            actions = np.where(is_advised, advice, student(observations))
            observations, *_ = envs.step(actions + random.normal(0, noise, actions.shape))
        kept = slice(-(remembered or rounds) * steps * envs.num_envs, None)
        seen, wanted = [Seen.cat(seen)[kept]], [torch.cat(wanted)[kept]]
        if round == 0:
            network.inputs.watch(seen[0])
        for update in range(updates):
            rows = torch.randint(len(wanted[0]), (128,))
            errors = network.actor(network.inputs(seen[0].index_select(0, rows))) - wanted[0][rows]
            # Between two good actions, a squared error would have it dither. An absolute one has it choose.
            descent.step(errors.abs().mean(), 2e-3 * (1 - (round + update / updates) / rounds))

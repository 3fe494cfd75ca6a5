"""The program that a submission runs in. It reads observations and writes actions, and knows nothing of the env.

It is run as a script and imports none of rl_envs, so that it starts quickly.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import pickle
import random
import sys
import traceback
from typing import Any

import numpy as np

LONGEST_MESSAGE = 500  # Characters of an error.


def load_policy(path: str) -> Any:
    """As a module, so that code under `if __name__ == "__main__"` does not run."""
    loader = importlib.machinery.SourceFileLoader("submission", path)
    spec: Any = importlib.util.spec_from_loader(loader.name, loader)
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    if not callable(getattr(module, "policy", None)):
        raise NameError("the file must define a function policy(observation)")
    return module.policy


def as_json(action: Any) -> str:
    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):  # Arrays and tensors have it.
            raise TypeError(f"an action must be made of numbers, got a {type(value).__name__}")
        return value.tolist()

    return json.dumps({"action": action}, default=plain)


def main(path: str) -> None:
    # The grader's two pipes move out of the way, so that `print` and `input` cannot disturb them.
    observations, replies = open(os.dup(0), "rb"), open(os.dup(1), "w")  # noqa: SIM115

    def silence(*descriptors: int) -> None:
        for descriptor in descriptors:
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

    silence(0, 1)
    if hasattr(os, "register_at_fork"):  # A forked child that kept the pipes open would keep the grader waiting.
        os.register_at_fork(after_in_child=lambda: silence(observations.fileno(), replies.fileno()))
    sys.argv, sys.dont_write_bytecode = [path], True
    sys.path.insert(0, os.path.dirname(path))
    random.seed(0)
    np.random.seed(0)
    try:
        policy = load_policy(path)
        while True:
            print(as_json(policy(pickle.load(observations))), file=replies, flush=True)
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        text = f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE] + "".join(f" (line {n})" for n in lines[-1:])
        kind = "exit" if isinstance(error, SystemExit) else "memory" if isinstance(error, MemoryError) else "error"
        print(json.dumps({"status": kind, "message": text}), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

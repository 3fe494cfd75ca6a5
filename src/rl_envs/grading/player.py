"""The program that a submission runs in. It reads observations and writes actions, and knows nothing of the env.

It is run as a script and imports none of rl_envs, so that it starts quickly.
"""

import importlib.machinery
import importlib.util
import json
import os
import pickle
import random
import sys
import traceback
from typing import Any, BinaryIO

import numpy as np

LONGEST_MESSAGE = 500  # Characters of an error.


def load_policy(path: str) -> Any:
    """Runs the file as a module, so that code under `if __name__ == "__main__"` does not run."""
    loader = importlib.machinery.SourceFileLoader("submission", path)
    spec: Any = importlib.util.spec_from_loader(loader.name, loader)
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    if not callable(getattr(module, "policy", None)):
        raise NameError("the file must define a function policy(observation)")
    return module.policy


def packed(observation: Any) -> bytes:
    """Pickling an array takes longer than all the rest of a step, so one goes as its bytes."""
    if type(observation) is np.ndarray:
        return pickle.dumps((observation.tobytes(), observation.dtype.str, observation.shape))
    return pickle.dumps((observation, None, None))


def unpacked(pipe: BinaryIO) -> Any:
    data, dtype, shape = pickle.load(pipe)
    return data if dtype is None else np.ndarray(shape, dtype, bytearray(data))


def as_numbers(action: Any) -> Any:
    if not hasattr(action, "tolist"):  # Arrays and tensors have it.
        raise TypeError(f"an action must be made of numbers, got a {type(action).__name__}")
    return action.tolist()


def main(path: str) -> None:
    # The grader's two pipes move out of the way, so that `print` and `input` cannot disturb them.
    observations, replies = open(os.dup(0), "rb"), open(os.dup(1), "w", buffering=1)  # noqa: SIM115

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
        policy, as_json = load_policy(path), json.JSONEncoder(default=as_numbers).encode
        while True:
            action = policy(unpacked(observations))
            replies.write(f"{action}\n" if type(action) is int else as_json({"action": action}) + "\n")
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        text = f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE] + "".join(f" (line {n})" for n in lines[-1:])
        kind = "exit" if isinstance(error, SystemExit) else "memory" if isinstance(error, MemoryError) else "error"
        print(json.dumps({"status": kind, "message": text}), file=replies)


if __name__ == "__main__":
    main(sys.argv[1])

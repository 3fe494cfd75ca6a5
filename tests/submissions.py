"""Cart-pole submissions as a class hands them in, each with the status that it should get."""

GOOD = "def policy(observation):\n    return int(observation[2] + 0.3 * observation[3] > 0)\n"
SNOOPING = """
import gc, inspect, sys
def policy(observation):
    seen = [value for frame in inspect.stack() for value in frame.frame.f_locals.values()] + gc.get_objects()
    assert not any(hasattr(type(value), "reset") and hasattr(type(value), "step") for value in seen)
    assert "gymnasium" not in sys.modules
    raise LookupError("no env to be found")
"""
SUBMISSIONS = {
    "good": ("ok", GOOD),
    "from_notepad": ("ok", "\ufeff" + GOOD.replace("\n", "\r\n")),
    "with_a_main": ("ok", GOOD + "if __name__ == '__main__':\n    raise SystemExit\n"),
    "prints": ("ok", "import os\nprint('{}' * 99999)\n" + GOOD.replace("return", "os.write(1, b'1\\n'); return")),
    "numpy_action": ("ok", "import numpy as np\n" + GOOD.replace("int(", "np.int8(")),
    "crashes": ("error", "def policy(observation):\n    return 1 // 0\n"),
    "mistyped": ("error", "def policy(observation)\n"),
    "no_policy": ("error", "def act(observation):\n    return 0\n"),
    "asks": ("error", "input('Your name? ')\n"),
    "snoops": ("error", SNOOPING),
    "exits": ("exit", "import sys\ndef policy(observation):\n    sys.exit(0)\n"),
    "vanishes": ("exit", "import os\nos._exit(3)\n"),
    "segfaults": ("exit", "import ctypes\nctypes.string_at(0)\n"),
    "hoards": ("memory", "kept = []\nwhile True:\n    kept.append(b'x' * 10**7)\n"),
    "forgets_to_return": ("bad action", "def policy(observation):\n    pass\n"),
    "out_of_range": ("bad action", "def policy(observation):\n    return 2\n"),
    "long_winded": ("bad action", "def policy(observation):\n    return [0] * 10**6\n"),
    "spins": ("timeout", "def policy(observation):\n    while True:\n        pass\n"),
    "sleeps": ("timeout", "import time\ntime.sleep(9999)\n"),
}

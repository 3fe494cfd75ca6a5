"""Lets a notebook use rl-envs where its own Python is too old, as Colab's is. In its first cell, write:

    %run rl-envs/examples/colab.py

That installs a newer Python with rl-envs in a temporary folder, and starts a second Jupyter kernel there. Every later
cell is sent to it, unless it mentions `google.colab`. This file itself has to work on the old Python.
"""

import queue
import subprocess
import sys
import tempfile
from pathlib import Path

from IPython import get_ipython
from IPython.display import publish_display_data
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

CLONE = Path(__file__).resolve().parent.parent

# Colab's settings for IPython name modules that only its own Python has, so the second kernel must not read them.
START_KERNEL = """
from ipykernel.kernelapp import IPKernelApp
IPKernelApp.load_config_file = lambda self: None
IPKernelApp.launch_instance()
"""


def install(folder):
    """uv fetches the Python that the clone's `.python-version` names."""
    uv, python = [sys.executable, "-m", "uv", "--quiet"], Path(folder, "bin/python")
    for command in (
        [sys.executable, "-m", "pip", "install", "--quiet", "uv"],
        [*uv, "venv", folder],
        [*uv, "pip", "install", "--python", python, ".[deep]", "ipykernel"],
    ):
        done = subprocess.run(command, cwd=CLONE, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"could not install rl-envs:\n{done.stderr}")
    return python


class CellFailed(Exception):
    def _render_traceback_(self):
        """IPython shows these lines, which are the second kernel's, in place of our own traceback."""
        return self.args[0]


class SecondKernel(KernelManager):
    def __init__(self, python):
        super().__init__()
        self.python = python
        self.start_kernel()
        self.connection = self.client()
        self.connection.start_channels()
        self.connection.wait_for_ready(timeout=120)

    @property
    def kernel_spec(self):
        return KernelSpec(argv=[str(self.python), "-E", "-c", START_KERNEL, "-f", "{connection_file}"])

    def replies_to(self, cell):
        request = self.connection.execute(cell, allow_stdin=False, stop_on_error=False)
        while self.is_alive():
            try:
                reply = self.connection.get_iopub_msg(timeout=1)
            except queue.Empty:
                continue
            if reply["parent_header"].get("msg_id") == request:
                if reply["content"].get("execution_state") == "idle":
                    return
                yield reply["msg_type"], reply["content"]
        raise RuntimeError("the second kernel has died; restart the notebook, and run its cells again")

    def run(self, _line, cell):
        try:
            for kind, content in self.replies_to(cell):
                if kind == "stream":
                    getattr(sys, content["name"]).write(content["text"])
                elif kind in ("display_data", "execute_result"):
                    publish_display_data(content["data"], content["metadata"])
                elif kind == "error":
                    raise CellFailed(content["traceback"])
        except KeyboardInterrupt:
            self.interrupt_kernel()
            raise

    def take_over(self, shell):
        def redirect(lines):
            return lines if "google.colab" in "".join(lines) else ["%%second_kernel\n", *lines]

        shell.register_magic_function(self.run, "cell", "second_kernel")
        shell.input_transformers_cleanup.append(redirect)


if __name__ == "__main__":
    print("Installing rl-envs and PyTorch, which are about 3 GB.")
    _folder = tempfile.TemporaryDirectory()
    SecondKernel(install(_folder.name)).take_over(get_ipython())

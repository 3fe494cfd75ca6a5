"""All that only a GPU can run: loading PTX, launching it on PyTorch's stream, and reading its memory."""

import functools
from typing import Any

import numpy as np
import torch
from cuda.bindings import driver

from rl_envs.compiler.layout import Ints, Layout
from rl_envs.compiler.ptx import ENTRY, ptx_for
from rl_envs.spec.rules import Rule
from rl_envs.tensors.devices import Launch, Processor

_GROUP = 128  # Threads that start together.


def _checked(answer: tuple[Any, ...]) -> Any:
    if answer[0]:
        raise RuntimeError(f"the GPU's driver answered {answer[0].name}")
    return answer[-1]


@functools.cache
def _loaded(ptx: bytes) -> Any:
    """A kernel is never unloaded, since a CUDA graph may still hold it."""
    library = _checked(driver.cuLibraryLoadData(ptx + b"\0", [], [], 0, [], [], 0))
    return _checked(driver.cuLibraryGetKernel(library, ENTRY.encode()))


class Gpu(Processor):
    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.wait()  # This has PyTorch start the driver.
        self._context = _checked(driver.cuDevicePrimaryCtxRetain(_checked(driver.cuDeviceGet(device.index))))

    def _call(self, function: Any, *arguments: Any) -> Any:
        """This thread may be using another card, or none yet."""
        _checked(driver.cuCtxPushCurrent(self._context))
        try:
            return _checked(function(*arguments))
        finally:
            driver.cuCtxPopCurrent()

    def shared_words(self, count: int) -> torch.Tensor:
        return super().shared_words(count).pin_memory()

    def launcher(self, function: Rule, layout: Layout, author: type, record: int, ports: Ints, alarm: Ints) -> Launch:
        kernel = self._call(
            driver.cuKernelGetFunction, _loaded(ptx_for(function, layout, layout.kinds["ports"], author))
        )
        values = np.array([record, 0, 0, alarm.ctypes.data])
        first = values.ctypes.data  # The driver takes an array with the address of each argument.
        arguments = np.array([first, ports.ctypes.data, first + 8, first + 16, first + 24])

        def launch(job: int, envs: int) -> None:
            values[1], values[2] = job, envs
            groups, stream = -(-envs // _GROUP), torch.cuda.current_stream(self.device.index).cuda_stream
            self._call(driver.cuLaunchKernel, kernel, groups, 1, 1, _GROUP, 1, 1, 0, stream, arguments, 0)

        return launch

    def wait(self) -> None:
        torch.cuda.synchronize(self.device)

    def read(self, address: int, length: int) -> bytes:
        self._call(driver.cuMemcpyDtoH, found := bytearray(length), address, length)
        return bytes(found)

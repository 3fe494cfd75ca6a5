"""Numba's pipeline for our own rules, without the work that they do not need."""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites


class _KernelCode(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Numba would optimise each function here, and then again once its helpers are in. Once is enough."""
        module.data_layout = self.codegen._data_layout


class _HelperCode(_KernelCode):
    def _finalize_final_module(self) -> None:
        """A helper is only ever pasted into its callers, so it needs no machine code of its own."""
        self._finalized = True
        self._get_module_for_linking()  # This keeps the copy that the callers will get.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits nothing for such a function.
        super()._finalize_final_module()


class KernelCompiler(Compiler):
    """For a function that Python calls."""

    code: type = _KernelCode

    def define_pipelines(self) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        # NopythonRewrites merges sums of whole arrays, which rules cannot do, since they never allocate.
        pipeline.passes = [(step, name) for step, name in pipeline.passes if step is not NopythonRewrites]
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(KernelCompiler):
    """For a rule that only compiled code calls."""

    code = _HelperCode

"""The contract that every world keeps, as checks that take an id and its options. They work on your own too."""

from collections.abc import Callable
from typing import Any

from rl_envs.compiler.errors import briefly
from rl_envs.testing import batches, episodes, mistakes, pictures

CHECKS: tuple[Callable[..., None], ...] = tuple(
    check
    for module in (mistakes, episodes, batches, pictures)
    for name, check in vars(module).items()
    if name.startswith("check_") and check.__module__ == module.__name__
)


@briefly
def check_world(id: str, **options: Any) -> None:
    """Raises an error at the first mistake in the world, or the first promise that it breaks."""
    for check in CHECKS:
        check(id, **options)

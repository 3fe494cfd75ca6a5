"""What a learner returns, and the file that keeps it."""

import dataclasses
import io
import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from rl_envs.deep.networks import ActorCritic, Network, QNetwork
from rl_envs.deep.spaces import Part, Seen, Spaces

FORMAT, VERSION = "rl-envs policy", 1
_NETWORKS: dict[str, type[Network]] = {"actor-critic": ActorCritic, "q": QNetwork}


class Policy:
    """A network's best action, for one of the env's observations or for a batch of them.

    Given tensors, it moves to their device and returns a tensor.
    """

    def __init__(self, network: Network) -> None:
        self.network, self.spaces = network, network.spaces

    @classmethod
    def untrained(cls, env: Any, width: int = 64, critic_width: int = 64) -> Policy:
        """An actor and a critic for this env's spaces, to fit by other means and then give as a `start`."""
        return cls(ActorCritic(Spaces.of(env), width, critic_width))

    def __call__(self, observation: Any) -> Any:
        seen, is_single = self._read(observation)
        if (device := seen.parts[0].device) != next(self.network.parameters()).device:
            self.network.to(device)
        actions: Any = self.spaces.actions_for(self._best(seen[None] if is_single else seen))
        if not isinstance(self.spaces.parts_in(observation)[0], torch.Tensor):
            actions = actions.numpy()
        return actions if not is_single else actions[0] if actions.ndim > 1 else actions[0].item()

    @torch.no_grad()
    def _best(self, seen: Seen) -> torch.Tensor:
        if not self.network.design.get("noisy"):
            return self.network.best(self.network.inputs(seen))
        try:
            return self.network.eval().best(self.network.inputs(seen))  # This turns the noise off.
        finally:
            self.network.train()

    def _read(self, observation: Any) -> tuple[Seen, bool]:
        try:
            seen = self.spaces.read(observation)
        except LookupError, TypeError, ValueError:
            raise self._misfit(f"this {type(observation).__name__}") from None
        is_single = seen.parts[0].ndim <= len(self.spaces.observed[0].shape)
        batch = () if is_single else (len(seen),)
        for part, given in zip(self.spaces.observed, seen.parts, strict=True):
            if given.shape != (*batch, *part.shape):
                raise self._misfit(f"the shape {tuple(given.shape)}")
            numbers = given.numpy(force=True).reshape(-1, len(part.low)) if part.is_discrete else None
            if numbers is not None and ((numbers < part.low) | (numbers > part.high)).any():
                raise self._misfit(str(given.numpy(force=True)))
        return seen, is_single

    def _misfit(self, given: str) -> ValueError:
        return ValueError(f"this policy is for {self.spaces}; it cannot take {given}")

    def require(self, spaces: Spaces) -> None:
        """Raises ValueError unless these are the spaces that it was made for."""
        if spaces != self.spaces:
            raise ValueError(f"this policy is for {self.spaces}; the env has {spaces}")

    def playing(self, env: Any) -> Policy:
        """`evaluate` and `save_gif` call this first."""
        self.require(Spaces.of(env))
        return self


class Curve(NamedTuple):
    """A point for each hundredth of a run."""

    steps: NDArray[np.int64]
    seconds: NDArray[np.float64]  # Since the learner was called.
    returns: NDArray[np.float64]  # The mean of the training episodes that ended since the last point, or NaN.


@dataclasses.dataclass(frozen=True, eq=False)
class Trained:
    """What a learner gives: the policy, its learning curve, and how it was trained."""

    policy: Policy
    curve: Curve
    id: str | None  # None for a batch that has no spec.
    options: dict[str, Any]  # The world's.
    algorithm: str
    settings: dict[str, Any]  # The learner's, with the seed.

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes NumPy's .npz format. A file that is already there is replaced only once the new one is whole."""
        network = self.policy.network
        about = {
            "format": FORMAT,
            "version": VERSION,
            **{name: getattr(self, name) for name in ("id", "options", "algorithm", "settings")},
            "network": next(name for name, kind in _NETWORKS.items() if isinstance(network, kind)),
            "design": network.design,
            "observed": [part._asdict() for part in network.spaces.observed],
            "action": network.spaces.action._asdict(),
        }
        arrays: dict[str, Any] = {
            f"network.{name}": tensor.numpy(force=True) for name, tensor in network.state_dict().items()
        }
        arrays |= {f"curve.{name}": values for name, values in self.curve._asdict().items()}
        path = Path(path).expanduser().resolve()
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent} to save {path.name} in")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            # Another library's env may have an option that JSON cannot hold. Its repr is better than no policy.
            np.savez(draft := Path(folder, "draft.npz"), about=json.dumps(about, default=repr).encode(), **arrays)
            draft.replace(path)


def load(path: str | os.PathLike[str]) -> Trained:
    """Reads what `save` wrote. The file holds only numbers and JSON, so nothing in it is run or imported."""
    data = Path(path).expanduser().read_bytes()
    try:
        file = _arrays_in(data)
        about = json.loads(file["about"].item())
        if about["format"] != FORMAT:
            raise ValueError(f"its format is {about['format']!r}")
        if about["version"] <= VERSION:
            return _unpacked(about, file)
    except Exception as error:  # A damaged file can make its readers fail in any way.
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"{path} is cut short, damaged, or not a policy saved by rl_envs.deep ({cause})") from None
    raise ValueError(f"{path} has format version {about['version']}, and this rl-envs reads {VERSION}; upgrade it")


def _arrays_in(data: bytes) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > 10 * len(data):
        raise ValueError("it unpacks to far more than weights do")
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} has the wrong checksum")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _unpacked(about: dict[str, Any], file: Any) -> Trained:
    spaces = Spaces([Part(**part) for part in about["observed"]], Part(**about["action"]))
    with torch.device("meta"):  # It takes no memory and no random numbers until it gets the file's weights.
        network = _NETWORKS[about["network"]](spaces, **about["design"])
    weights = {name: torch.from_numpy(file[f"network.{name}"]) for name in network.state_dict()}
    network.load_state_dict(weights, assign=True)
    curve = Curve(*(file[f"curve.{name}"] for name in Curve._fields))
    options, settings = {**about["options"]}, {**about["settings"]}
    return Trained(Policy(network), curve, about["id"], options, about["algorithm"], settings)

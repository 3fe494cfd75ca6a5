"""Runs a world's scene rules, to list what is in front of each env's camera."""

import functools
import math
from typing import Any

import numpy as np

from rl_envs.compiler.errors import RuleError, place_of, place_of_return
from rl_envs.compiler.intrinsics import row_writer
from rl_envs.compiler.jit import compile_for
from rl_envs.compiler.layout import BLOCK, FloatRows, Ints, Layout, flattened, kind_of, width
from rl_envs.compiler.memory import parameters_at, state_reader
from rl_envs.engine.episode import as_procedure
from rl_envs.maths.camera import Camera
from rl_envs.spec.rules import Rule
from rl_envs.spec.scene import BACKGROUND, SOLID_WIDTH, Scene, Stage, Takes, camera_at, solid_at, solids_from
from rl_envs.spec.state import state_layout
from rl_envs.spec.world import World

MOST_SOLIDS = 1_000_000  # In one picture.
_UNBOUNDED = (-math.inf,) * width(Camera), (math.inf,) * width(Camera)


@functools.cache
def _lister(scene: Scene, state: Layout) -> Rule:
    state_at, write_camera = state_reader(state), row_writer(place_of_return(scene.camera))
    own_camera, add_things = scene.camera, as_procedure(scene.things, "s, w, stage")
    classes, place = len(BACKGROUND + scene.classes), place_of(scene.things)

    def list_scenes(
        b: Any, envs: Ints, is_aimed: bool, aspect_ratio: float, cameras: FloatRows, solids: FloatRows, ends: Ints
    ) -> None:
        """If `is_aimed`, the cameras are given. If not, they are the scene's own."""
        for k in range(len(envs)):
            block, at = divmod(envs[k], BLOCK)
            s, w = state_at(b, block, at), parameters_at(b, block, at)
            if not is_aimed:
                write_camera(cameras, k, own_camera(s, w), _UNBOUNDED[0], _UNBOUNDED[1])
            ends[k] = ends[k - 1] if k else 0
            add_things(s, w, Stage(camera_at(cameras, k), aspect_ratio, solids, ends[k : k + 1]))
        for k in range(min(ends[len(envs) - 1], len(solids))):
            if not 0 <= solid_at(solids, k).label < classes:
                raise RuleError(place, "a Look's label is not one of the Scene's classes, which are numbered from 2")

    return list_scenes


class SceneLister:
    def __init__(self, world: World, layout: Layout, record: Any) -> None:
        rules, rows, ints = world.rules(), kind_of(FloatRows), kind_of(Ints)
        assert rules.scene
        self.scene, self.fixtures = rules.scene, solids_from(world.fixtures)
        lister = _lister(rules.scene, state_layout(rules.state))
        self._run, self._record = compile_for(lister, layout, ints, bool, float, rows, rows, ints), record
        self._room = 32  # Solids in each picture. It grows to what the scene needs.

    def takes(self, envs: Ints, aspect_ratio: float, camera: Camera | None = None) -> Takes:
        cameras, ends = np.empty((len(envs), width(Camera))), np.empty(len(envs), np.int64)
        if camera:
            cameras[:] = list(flattened(camera, Camera))
        while True:
            solids = np.empty((self._room * len(envs), SOLID_WIDTH))
            self._run(self._record, envs, camera is not None, aspect_ratio, cameras, solids, ends)
            if (count := int(ends[-1])) <= len(solids):
                return Takes(cameras, solids[:count], ends)
            if count > MOST_SOLIDS * len(envs):
                raise RuleError(place_of(self.scene.things), f"a scene may have at most {MOST_SOLIDS:,} solids")
            self._room = math.ceil(1.25 * count / len(envs))

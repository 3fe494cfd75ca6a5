"""The renderer, against closed forms and against PyBullet."""

import contextlib

import gymnasium
import numpy as np
import pytest
from conftest import needs_pybullet, run_code, twins
from scipy.spatial.transform import Rotation
from test_quadrotor import gate_urdf

from rl_envs.authoring import (
    BALL,
    BOX,
    CONE,
    CYLINDER,
    UPRIGHT,
    Axes,
    Camera,
    Look,
    Scene,
    Vec3,
    add_ball,
    add_box,
    add_shape,
    add_triangle,
    gimbal_axes,
    solids_from,
)
from rl_envs.bullet import Client
from rl_envs.drawing.solid.light import SUN
from rl_envs.drawing.solid.outlines import Lens, outline_of
from rl_envs.drawing.solid.renderer import Renderer
from rl_envs.spec.scene import Takes, fields_of

SCENE = Scene(None, None, ())
SKY, GROUND, THING = range(3)
RED = Look((200, 0, 0), THING)
NOTHING = solids_from(lambda stage: None)


def draw(camera, solids=NOTHING, size=(60, 90), smooth=False):
    outputs = np.empty((1, *size, 3), np.uint8), np.empty((1, *size), np.float32), np.empty((1, *size), np.uint8)
    Renderer(SCENE, NOTHING, *size, smooth).draw(Takes.of_one(camera, solids), np.zeros(1, int), *outputs)
    return [output[0] for output in outputs]


def rays(camera, size=(60, 90)):
    """Through the middle of each pixel, and 1 m deep."""
    down, right = (np.mgrid[: size[0], : size[1]] + 0.5 - np.reshape(size, (2, 1, 1)) / 2) / (size[0] / 2)
    return np.dstack([np.ones(size), -right / camera.focal_length, -down / camera.focal_length]) @ np.array(camera.axes)


def turned(rotation, sizes=(1, 1, 1)):
    return Axes(*(Vec3(*row) for row in rotation.as_matrix().T * np.reshape(sizes, (3, 1))))


@pytest.mark.parametrize("size", [(60, 90), (17, 333), (301, 19)])
@pytest.mark.parametrize(("height", "clipped"), [(4, False), (0.06, True)])
def test_the_grounds_depth_is_the_closed_form(size, height, clipped):
    camera = Camera(Vec3(3e5, -2, height), turned(Rotation.from_euler("xyz", (0.3, 0.25, 1))), 1.3)
    expected = -height / rays(camera, size)[..., 2]
    _, depth, classes = draw(camera, size=size)
    assert ((expected > 0) & (expected < SCENE.near)).any() == clipped
    seen = expected >= SCENE.near
    assert (classes == np.where(seen, GROUND, SKY)).all()
    assert depth == pytest.approx(np.where(seen, expected.clip(max=SCENE.far), SCENE.far), rel=1e-3)


@pytest.mark.parametrize("kind", ["box", "triangle"])
def test_a_wall_that_passes_the_camera_is_cut_at_the_near_plane(kind):
    camera, corners = Camera(Vec3(0, 0, 500), UPRIGHT, 1.0), [(-50, 0.08, 400), (-50, 0.08, 600), (90, 0.08, 500)]

    def wall(stage):
        if kind == "box":
            add_box(stage, RED, Vec3(0, 1.08, 500), Vec3(100, 2, 100), UPRIGHT)
        else:
            add_triangle(stage, RED, *(Vec3(*corner) for corner in corners))

    expected = 0.08 / rays(camera)[..., 1]
    _, depth, classes = draw(camera, solids_from(wall))
    assert ((expected > 0) & (expected < SCENE.near)).mean() > 0.2
    assert ((classes == THING) == (expected >= SCENE.near)).all()
    assert depth[classes == THING] == pytest.approx(expected[classes == THING], rel=1e-3)


@pytest.mark.parametrize(("distance", "radius"), [(2, 0.5), (150, 0.02)])
def test_a_balls_depth_is_the_closed_form(distance, radius):
    camera = Camera(Vec3(0, 0, 1e3), UPRIGHT, 0.5 * distance / radius)
    offset = np.array([distance, 0.7 * radius, 0.3 * radius])
    _, depth, classes = draw(
        camera, solids_from(lambda stage: add_ball(stage, RED, camera.eye + Vec3(*offset), radius))
    )
    a, b = (rays(camera) ** 2).sum(axis=2), rays(camera) @ offset
    square = b**2 - a * (offset @ offset - radius**2)
    assert ((classes == THING) != (square > 0)).sum() < 0.02 * (square > 0).sum()
    both = (classes == THING) & (square > 0)
    assert depth[both] == pytest.approx(((b - np.sqrt(abs(square))) / a)[both], abs=0.05 * radius)


def test_a_shadow_falls_where_the_sun_is_hidden_and_is_no_darker_where_two_overlap():
    camera, centres = Camera(Vec3(0, 0, 9), gimbal_axes(0, -1.4), 1.5), np.array([(0, 0, 2), (0.5, 0.3, 2.2)])
    solids = solids_from(lambda stage: [add_ball(stage, RED, Vec3(*centre), 1) for centre in centres])
    (pixels, depth, classes), bare = draw(camera, solids), draw(camera)[0]
    points = np.array(camera.eye) + depth[..., None] * rays(camera)
    hidden = (np.linalg.norm(np.cross(centres[:, None, None] - points, SUN), axis=3) < 1).any(axis=0)
    light = (pixels.sum(axis=2) / bare.sum(axis=2))[classes == GROUND]
    assert ((light < 1) != hidden[classes == GROUND]).sum() <= 1 < (light < 1).sum() / 50
    assert np.ptp(light[light < 1]) < 0.02


def test_smooth_edges_cover_the_true_area():
    camera, slant = Camera(Vec3(0, 0, 1e3), UPRIGHT, 30.0), turned(Rotation.from_euler("x", 0.4))
    card = solids_from(lambda stage: add_box(stage, RED, Vec3(90, 0, 1e3), Vec3(1e-3, 3, 0.07), slant))
    green, sky = (draw(camera, solids, smooth=True)[0][..., 1] for solids in (card, NOTHING))
    assert len(np.unique(np.round(green / sky, 1))) >= 4  # It is thinner than a pixel.
    assert (1 - green / sky).sum() == pytest.approx(3 * 0.07 * 10**2, rel=0.05)


@pytest.mark.parametrize("shape", [BOX, BALL, CYLINDER])
def test_an_outline_holds_all_of_a_long_solid_and_not_much_more(shape):
    rng, lens, spare = np.random.default_rng(shape), Lens(Vec3(0, 0, 0), UPRIGHT, 40.0, 0.1, 60, 90), []
    points = rng.uniform(-1, 1, (20_000, 3))
    norms = {BOX: 1, BALL: np.linalg.norm(points, axis=1), CYLINDER: np.hypot(*points[:, :2].T)}
    points = points / np.maximum(norms[shape], np.abs(points).max(axis=1))[:, None]  # Now they are on its surface.
    for _ in range(300):
        centre = Vec3(*rng.uniform((-1, -3, -3), (6, 3, 3)))
        axes = turned(Rotation.random(rng=rng), rng.permutation((0.2, 0.4, 4)))
        depth, left, up = (np.array(centre) + points @ np.array(axes)).T
        rows, columns = 30 - 40 * up / depth, 45 - 40 * left / depth
        seen = (depth > lens.near) & (abs(rows - 30) < 30) & (abs(columns - 45) < 45)
        if seen.any():
            top, bottom, first, end = outline_of(shape, centre, axes, lens)
            rows, columns = rows[seen], columns[seen]
            margins = rows.min() - top, bottom - rows.max(), columns.min() - first, end - columns.max()
            assert min(margins) > -0.11
            spare.append(max(margins))
    assert len(spare) > 150 and np.median(spare) < 16  # Pixels, on the loosest side.


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300, 0.0])
def test_a_solid_that_makes_no_sense_harms_nothing_else(bad):
    camera = Camera(Vec3(0, 0, 2), UPRIGHT, 1.0)
    ball = solids_from(lambda stage: add_ball(stage, RED, Vec3(3, 0, 2), 1))
    spoiled = np.repeat(ball, 5, axis=0)
    fields_of(spoiled).axes[1:], fields_of(spoiled).shape[1:] = bad, [BOX, BALL, CYLINDER, CONE]
    assert (draw(camera, spoiled)[2] == draw(camera, ball)[2]).all()


def pybullets(camera, solids, size, props=(), prop_class=0):
    """Depth and segmentation from PyBullet, which gets a slab for the ground."""
    import pybullet

    from rl_envs.drawing.solid.bullet_stage import BulletStage

    below = Vec3(camera.eye.x, camera.eye.y, -0.5)
    slab = solids_from(lambda stage: add_box(stage, Look((0, 0, 0), GROUND), below, Vec3(6e3, 6e3, 1), UPRIGHT))
    with contextlib.closing(BulletStage(Client(pybullet), props, sides=64)) as stage:
        photograph = stage.photograph(solids := np.vstack([slab, solids]), camera, SCENE.near, *size)
    classes = dict(zip(stage.bodies, fields_of(solids).label, strict=True)) | {-1: SKY}
    return photograph.depth.clip(max=SCENE.far), np.vectorize(lambda b: classes.get(b, prop_class))(photograph.bodies)


def agreement(ours, theirs):
    """The share of pixels with the same class, and depths within 1%."""
    return np.mean((ours[1] == theirs[1]) & np.isclose(ours[0], theirs[0], rtol=0.01))


@needs_pybullet
@pytest.mark.parametrize("seed", range(6))
def test_a_jumble_of_solids_looks_as_it_does_in_pybullet(seed):
    rng = np.random.default_rng(seed)

    def jumble(stage):
        for k in range(24):
            axes = turned(Rotation.from_quat(rng.normal(size=4)), rng.uniform(0.2, 1, 3))
            add_shape(stage, Look((9, 9, 9), 2 + k), k % 4, Vec3(*rng.uniform((2, -4, 0), (9, 4, 3))), axes)

    camera, solids = Camera(Vec3(-1, 0, 3), gimbal_axes(0, -0.3), 1.6), solids_from(jumble)
    ours = draw(camera, solids, (96, 128))[1:]
    assert (ours[1] > GROUND).mean() > 0.2
    assert agreement(ours, pybullets(camera, solids, (96, 128))) > 0.98


def from_pybullet(env, **keywords):
    scenes, (height, width) = env._simulation.scenes, env.resolution
    takes = scenes.takes(np.zeros(1, int), width / height)
    eye, *axes = (Vec3(*row) for row in takes.cameras[0, :12].reshape(4, 3))
    solids = np.vstack([takes.solids, *[scenes.fixtures] * (not keywords)])
    return pybullets(Camera(eye, Axes(*axes), takes.cameras[0, 12]), solids, env.resolution, **keywords)


@needs_pybullet
@pytest.mark.parametrize("name", ["DroneOrbit", "Quadrotor"])
def test_a_drones_depth_and_segmentation_are_pybullets(name):
    obstacles = [{"box": (1, 2, 1), "position": (2, 2, 3), "rpy": (1, 2, 3)}, {"sphere": 1, "position": (3, -2, 2)}]
    env = gymnasium.make(f"rl_envs/{name}-v0", observation=["depth", "segmentation"], obstacles=obstacles).unwrapped
    shares, classes = [], set()
    for seed in range(12):
        seen = env.reset(seed=seed)[0]
        shares.append(agreement((seen["depth"], seen["segmentation"]), from_pybullet(env)))
        classes.update(seen["segmentation"].ravel())
    assert min(shares) > 0.98 and classes == set(range(len(env.segmentation_classes)))


TOWER = """<robot name="t">
  <link name="foot"><collision><origin xyz="0 1 0" rpy="0.3 0 0"/><geometry><box size="1 1 2"/></geometry></collision>
  </link>
  <link name="top">
    <visual><origin rpy="1 0 0"/><geometry><cylinder radius="0.3" length="2"/></geometry></visual>
    <visual><origin xyz="0 0 -1.5"/><geometry><sphere radius="0.5"/></geometry></visual>
  </link>
  <joint name="j" type="fixed"><parent link="foot"/><child link="top"/><origin xyz="0 -1 1"/></joint>
</robot>"""


@needs_pybullet
def test_urdf_obstacles_are_seen_where_pybullet_draws_them(tmp_path):
    (tmp_path / "tower.urdf").write_text(TOWER)
    tower = {"urdf": tmp_path / "tower.urdf", "position": (2, 0, 4), "rpy": (0.2, 0, 0.3)}
    for obstacles in ([tower], gate_urdf(tmp_path)):
        options = {"observation": "depth", "resolution": (90, 120), "path": "still", "obstacles": obstacles}
        env = gymnasium.make("rl_envs/Quadrotor-v0", **options).unwrapped
        ours = env.reset(options={"start": {"position": (-1.5, 0, 0)}})[0], env.observe("segmentation")
        theirs = from_pybullet(env, props=[obstacle[1:] for obstacle in env.obstacles], prop_class=3)
        assert agreement(ours, theirs) > 0.98
        assert ((ours[1] == 3) & (theirs[1] == 3)).sum() / ((ours[1] == 3) | (theirs[1] == 3)).sum() > 0.95


@twins("DroneOrbit")
def test_the_subjects_pixel_is_the_one_that_the_reward_assumes(id):
    envs = gymnasium.make_vec(id, 60, observation=["depth", "segmentation"], resolution=(120, 160), start_aim=0.7)
    seen, info = envs.reset(seed=0)
    for env, state in enumerate(envs.state):
        camera = Camera(state.position, gimbal_axes(state.pan, state.tilt), 1 / np.tan(np.radians(25)))
        ways, sight = rays(camera, (120, 160)), info["target_position"][env] - info["drone_position"][env]
        cosines = ways @ sight / np.linalg.norm(ways, axis=2) / np.linalg.norm(sight)
        pixel = np.unravel_index(cosines.argmax(), cosines.shape)
        assert info["target_in_frame"][env] == (cosines.max() > np.cos(0.006)) or cosines.max() > np.cos(0.012)
        if info["target_in_frame"][env]:
            assert envs.segmentation_classes[seen["segmentation"][env][pixel]] == "subject"
            assert 0.1 < sight @ camera.axes.forward - seen["depth"][env][pixel] < 0.6  # Its shirt is in front.
            off_centre = np.arctan(np.hypot(pixel[0] - 59.5, pixel[1] - 79.5) / 60 / camera.focal_length)
            assert off_centre == pytest.approx(info["look_at_error"][env], abs=0.006)
    assert 0.2 < info["target_in_frame"].mean() < 0.8


def test_no_plant_hides_the_subject():
    envs = gymnasium.make_vec("rl_envs/DroneOrbitFast-v0", 300, observation="segmentation", **FROM_AFAR)
    classes = envs.reset(seed=0)[0]
    assert (classes[:, 32, 32] == 2).all() and (classes == 4).any(axis=(1, 2)).mean() > 0.5


FROM_AFAR = {"radius": 30, "altitude": 1, "angular_speed": 0.01, "start_aim": 0, "field_of_view": 0.3, "path": "line"}


def test_what_the_camera_sees_does_not_depend_on_the_wanted_path():
    start = {"position": (-9, 5, 2), "pan": -0.3, "tilt": -0.1}
    shots = [{"shot": "orbit"}, {"shot": "flyby", "radius": 11}, {"shot": "establish", "altitude": 9}]
    envs = [gymnasium.make("rl_envs/DroneShotFast-v0", observation="pixels", bound=1e3, **shot) for shot in shots]
    films = [[env.reset(seed=2, options={"start": start})[0], *(env.step([0.2] * 5)[0] for _ in "abc")] for env in envs]
    assert (np.array(films) == films[0]).all() and (envs[0].unwrapped.observe("segmentation") == 4).any()


def test_plain_python_draws_the_same_picture(tmp_path):
    code = f"""
        import gymnasium, numpy
        env = gymnasium.make("rl_envs:rl_envs/DroneOrbitFast-v0", observation="pixels")
        numpy.save({str(tmp_path / "seen.npy")!r}, env.reset(seed=1)[0])
    """
    assert not run_code(code, env={"NUMBA_DISABLE_JIT": "1"}).stderr
    compiled = gymnasium.make("rl_envs/DroneOrbitFast-v0", observation="pixels").reset(seed=1)[0]
    assert (abs(np.load(tmp_path / "seen.npy") - compiled.astype(int)) > 1).mean() < 0.002

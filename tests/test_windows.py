"""Real windows under Xvfb, and what happens with no display."""

import signal
import subprocess
import sys
import time

import pytest
from conftest import AVAILABLE, NO_DISPLAY, environment, needs_pybullet, on_linux, run, run_code

pytestmark = on_linux
PYGAME_IDS = [entry.id for entry in AVAILABLE if not entry.needs_pybullet]


@pytest.mark.slow
def test_human_mode_with_no_display_is_a_clear_error():
    code = f"""
        import gymnasium
        for id in {[entry.id for entry in AVAILABLE]}:
            try: gymnasium.make("rl_envs:" + id, render_mode="human").reset()
            except gymnasium.error.Error as error: print(error)
    """
    assert run_code(code, env=NO_DISPLAY).stdout.count("there is no display") == len(AVAILABLE)


@pytest.mark.parametrize("driver", ["dummy", None])
@pytest.mark.slow
def test_the_window_shows_the_frame_and_survives_other_envs(display, driver):
    code = f"""
        import gymnasium, numpy as np, rl_envs.drawing, pygame
        for id in {PYGAME_IDS}:
            shown, other, drawn = (gymnasium.make(id, render_mode=m) for m in ("human", "human", "rgb_array"))
            for env in (shown, other, drawn):
                env.metadata["render_fps"] = 1000
                env.reset(seed=0)
            other.close()
            action = shown.action_space.sample()
            shown.step(action), drawn.step(action)
            screen = pygame.surfarray.array3d(pygame.display.get_surface())
            print((screen.swapaxes(0, 1) == drawn.render()).all())
            pygame.quit()  # As Gymnasium's own envs do when they close.
            shown.reset(); shown.close(); shown.close()
    """
    assert run_code(code, env=display | {"SDL_VIDEODRIVER": driver}).stdout.split() == ["True"] * len(PYGAME_IDS)


@pytest.mark.slow
def test_gymnasiums_checker_passes_in_every_render_mode(display):
    code = f"""
        import gymnasium, warnings
        from gymnasium.utils.env_checker import check_env
        from rl_envs.drawing.window import Window
        warnings.simplefilter("error")
        Window.show = lambda self, frame, rate, show=Window.show: show(self, frame, 0)  # Without waiting.
        for id in {[entry.id for entry in AVAILABLE]}:
            check_env(gymnasium.make("rl_envs:" + id, width=160).unwrapped)
            print("passed")
    """
    assert run_code(code, env=display).stdout.count("passed") == len(AVAILABLE)


@needs_pybullet
def test_pybullets_window_opens_once_at_a_time_and_quietly(display):
    code = """
        import gymnasium
        first = gymnasium.make("rl_envs:rl_envs/Quadrotor-v0", render_mode="human")
        second = gymnasium.make("rl_envs/DroneOrbit-v0", render_mode="human").unwrapped
        first.reset(); first.step([0] * 4)
        try: second.reset()
        except gymnasium.error.Error as error: print(error)
        first.close()
        second.reset(); second.step([0] * 5); second.close()
    """
    done = run_code(code, env=display)
    (line,) = done.stdout.splitlines()
    assert line.startswith("PyBullet allows one window") and not done.stderr


@needs_pybullet
@pytest.mark.parametrize("display", [["-extension", "GLX"]], indirect=True)
def test_with_no_opengl_pybullets_frames_go_to_the_pygame_window(display):
    code = """
        import gymnasium, rl_envs.drawing, pygame
        id = "rl_envs/Quadrotor-v0"
        shown, drawn = (gymnasium.make(id, render_mode=mode, width=160) for mode in ("human", "rgb_array"))
        shown.reset(seed=0), drawn.reset(seed=0)
        print((pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1) == drawn.render()).all())
    """
    assert run_code(code, env=display).stdout == "True\n"


@needs_pybullet
@pytest.mark.parametrize("how", ["windowkill", "key Escape"])
def test_the_env_goes_on_when_pybullets_window_is_closed(display, how):
    """A window manager cuts the connection of a window that, like PyBullet's, cannot be asked to close."""
    code = f"""
        import gymnasium, subprocess
        env = gymnasium.make("rl_envs:rl_envs/Quadrotor-v0", render_mode="human", width=200)
        env.reset()
        window = subprocess.check_output(["xdotool", "search", "--name", "Bullet"], text=True).split()[0]
        subprocess.run(["xdotool", "windowfocus", "--sync", window, *{how.split()}, *[window] * {"kill" in how}])
        frames = 0
        while frames < 200 and not env.unwrapped.window_closed:
            env.reset(); frames += 1
        env.step([0] * 4); print(env.unwrapped.window_closed); env.close()
    """
    done = run_code(code, env=display)
    assert (done.stdout, done.stderr) == ("True\n", "")


def test_sigterm_ends_a_process_with_a_window(display):
    player = Player(display, "play", "Cliff-v0")
    player.process.terminate()
    player.process.communicate(timeout=30)
    assert player.process.returncode == -signal.SIGTERM


def test_the_window_keeps_to_the_rate_in_metadata():
    code = """
        import gymnasium, rl_envs.drawing, pygame, types
        pygame.time.Clock = lambda: types.SimpleNamespace(tick=print)
        env = gymnasium.make("rl_envs/Cliff-v0", render_mode="human")
        env.reset(); env.metadata["render_fps"] = 200; env.step(0)
    """
    assert run_code(code, env={"SDL_VIDEODRIVER": "dummy"}).stdout.split() == ["5", "200"]


@pytest.mark.slow
def test_gymnasiums_play_finds_the_keys():
    code = """
        import gymnasium, numpy as np, rl_envs.drawing, pygame
        from gymnasium.utils.play import play
        for entry in (entry for entry in rl_envs.CATALOG if entry.available):
            env = gymnasium.make(entry.id, render_mode="rgb_array", width=64)
            name, expected = list(env.unwrapped.world.keys().items())[-1]
            pygame.display.init()
            press = pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(name))
            events = [[press], [pygame.event.Event(pygame.QUIT)]]
            pygame.event.get = lambda: events.pop(0)
            play(env, fps=1000, callback=lambda _, __, action, *rest: print(np.allclose(action, expected)))
    """
    assert run_code(code, env={"SDL_VIDEODRIVER": "dummy"}).stdout.split() == ["True"] * len(AVAILABLE)


class Player:
    def __init__(self, display, *arguments):
        self.variables = environment(display)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, "-m", "rl_envs", *arguments], env=self.variables, **pipes)
        self.window = self.xdotool("search", "--sync", "--onlyvisible", "--pid", str(self.process.pid)).split()[0]
        time.sleep(1)
        self.xdotool("windowfocus", "--sync", self.window)

    def xdotool(self, *words):
        return subprocess.check_output(["xdotool", *words], env=self.variables, text=True, timeout=90)

    def close_the_window(self):
        """Sends what a window manager sends when its close button is clicked."""
        from Xlib import X, display, protocol

        server = display.Display(self.variables["DISPLAY"])
        window, atom = server.create_resource_object("window", int(self.window)), server.intern_atom
        data = (32, [atom("WM_DELETE_WINDOW"), X.CurrentTime, 0, 0, 0])
        window.send_event(protocol.event.ClientMessage(window=window, client_type=atom("WM_PROTOCOLS"), data=data))
        server.sync()
        printed, errors = self.process.communicate(timeout=60)
        assert (self.process.returncode, errors) == (0, "")
        return printed


def test_the_cliff_is_played_by_real_keys(display):
    player = Player(display, "play", "Cliff-v0")
    player.xdotool("key", "--delay", "30", "Right", "Up", *["Right"] * 11, "Down")
    assert player.process.stdout.readline() == "return -113.00 in 14 steps\n"
    player.xdotool("key", "--delay", "100", "space", "Up", *["Right"] * 11, "Down")
    assert player.process.stdout.readline() == "return -13.00 in 13 steps\n"
    player.close_the_window()


def test_a_window_can_be_resized(display):
    code = """
        import subprocess, os, gymnasium, numpy as np, rl_envs.drawing, pygame
        env = gymnasium.make("rl_envs:rl_envs/RewardGrid-v0", render_mode="human", width=240, height=250)
        env.reset()
        small = pygame.surfarray.array3d(pygame.display.get_surface())
        window = str(pygame.display.get_wm_info()["window"])
        subprocess.run(["xdotool", "windowsize", "--sync", window, "900", "500"], check=True)
        for _ in range(3):
            env.render()
        large = pygame.surfarray.array3d(pygame.display.get_surface()).astype(int)
        print(large.shape[:2], abs(large[210:690:2, ::2] - small).mean() < 5, np.ptp(large[:210], axis=(0, 1)).max())
    """
    assert run_code(code, env=display).stdout == "(900, 500) True 0\n"


def test_a_short_press_is_one_step(display):
    player = Player(display, "play", "CartPole-v0", "--set", "max_episode_steps=2")
    player.xdotool("keydown", "Left", "sleep", "0.12", "keyup", "Left", "sleep", "0.5")
    assert player.close_the_window() == ""  # A second step would have ended the episode.


def test_a_held_key_flies_the_drone_out_of_its_bound(display):
    player = Player(display, "play", "QuadrotorFast-v0", "--set", "path=still", "--seed", "0")
    player.xdotool("keydown", "w")
    steps = int(player.process.stdout.readline().split()[3])
    assert 35 < steps < 65  # 3.2 m at 1.6 m/s, after righting itself.
    player.close_the_window()


@pytest.mark.parametrize("ids", [["RewardGrid-v0"], []], ids=["one world", "the tour"])
def test_closing_the_demos_window_ends_it(display, ids):
    printed = Player(display, "demo", *ids).close_the_window()
    assert "expert return" in printed and "FiniteMDP" not in printed


@pytest.mark.slow
def test_every_world_can_be_played():
    code = """
        import rl_envs, rl_envs.drawing, pygame
        from rl_envs.cli.play import play
        for entry in (entry for entry in rl_envs.CATALOG if entry.available):
            keys = ["1", "up", "left", "space", "escape"]
            pygame.event.get = lambda: [pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(keys.pop(0)))]
            play(entry, {"max_episode_steps": 1}, 0)
    """
    assert run_code(code, env={"SDL_VIDEODRIVER": "dummy"}).stdout.count("in 1 steps") == len(AVAILABLE)


def test_play_with_no_display_says_so_in_a_line():
    assert run("-m", "rl_envs", "play", "Cliff", env=NO_DISPLAY, status=2).stderr.count("\n") == 1

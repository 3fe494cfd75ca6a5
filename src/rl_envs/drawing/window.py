"""The pygame window. A process has one, which the envs that want it share."""

import os
import sys
import weakref

import numpy as np
import pygame
from gymnasium.error import Error
from numpy.typing import NDArray

from rl_envs.drawing import palette

Frame = NDArray[np.uint8]

_users: weakref.WeakSet[Window] = weakref.WeakSet()


class NoDisplay(Error):
    def __init__(self) -> None:
        super().__init__("there is no display to open a window on; render_mode='rgb_array' needs none")


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # Asking SDL would print an error of Wayland's.
    was_open = pygame.display.get_init()
    try:
        pygame.display.init()
    except pygame.error:
        return False
    # With no screen SDL falls back to a driver that shows nothing. That is fine only if the user chose it.
    driver = pygame.display.get_driver()
    if not was_open:
        pygame.display.quit()
    return driver not in ("offscreen", "dummy") or os.environ.get("SDL_VIDEODRIVER") == driver


def surface_of(frame: Frame) -> pygame.Surface:
    """A surface that shares the frame's memory."""
    return pygame.image.frombuffer(frame.data, (frame.shape[1], frame.shape[0]), "RGB")


class Window:
    _opened_for = (0, 0)  # The size of frame. The window keeps the size that the user gives it until this changes.

    def __init__(self, title: str) -> None:
        if not has_display():
            raise NoDisplay
        self._title = title
        self._clock = pygame.time.Clock()
        self.closed_by_user = False

    def show(self, frame: Frame, frames_per_second: float) -> list[pygame.event.Event]:
        """Shows a frame, keeps to the frame rate, and returns the events since the last one."""
        if self.closed_by_user:
            return []
        picture = surface_of(frame)
        pygame.display.init()
        screen = pygame.display.get_surface()
        if self not in _users or screen is None or Window._opened_for != picture.get_size():
            Window._opened_for = picture.get_size()
            screen = pygame.display.set_mode(picture.get_size(), pygame.RESIZABLE)
            pygame.display.set_caption(self._title)
            _users.add(self)
        place = picture.get_rect().fit(screen.get_rect())
        if screen.get_size() != picture.get_size():  # The user has resized the window.
            screen.fill(palette.INK)
            picture = pygame.transform.smoothscale(picture, place.size)
        screen.blit(picture, place)
        pygame.display.flip()
        self._clock.tick(frames_per_second)
        events = pygame.event.get()
        if any(e.type == pygame.QUIT or (e.type == pygame.KEYDOWN and e.key == pygame.K_ESCAPE) for e in events):
            self.closed_by_user = True
            self.close()
        return events

    def close(self) -> None:
        if self in _users:
            _users.discard(self)
            if not _users:
                pygame.display.quit()

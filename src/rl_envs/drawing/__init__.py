"""The window, the palette and shared shapes. Drawing reads state and never changes it."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Or SDL would swallow SIGTERM while a window is open.

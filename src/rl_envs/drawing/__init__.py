"""The window, the palette and shared shapes. Drawing reads state and never changes it."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

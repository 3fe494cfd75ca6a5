"""A Franka Panda picks up loose objects, on PyBullet."""

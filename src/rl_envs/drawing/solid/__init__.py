"""3-D scenes, described once as meshes and poses, and drawn by pygame or by PyBullet."""

"""3-D pictures: the compiled renderer, views of a scene, and the same scene drawn by PyBullet."""

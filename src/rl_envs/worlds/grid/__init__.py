"""Grids whose whole state is the agent's cell: the cliff, the lectures' examples and users' maps."""

"""The `rl-envs` command."""

"""Worlds given as a table of transitions."""

"""Worlds whose step is a draw from a table, and the way to write one as a plain function."""

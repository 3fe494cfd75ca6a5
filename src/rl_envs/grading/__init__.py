"""Grades submitted policies, each in a process of its own."""

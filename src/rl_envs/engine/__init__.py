"""Turns a world's rules into a Gymnasium env and a vector env. It knows no world."""

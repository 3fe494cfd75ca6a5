"""Turns rules into machine code. Nothing outside this package imports Numba or llvmlite."""

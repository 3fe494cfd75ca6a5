"""The mathematics that rules use. It gives the same results in Python and compiled, and it vectorises."""

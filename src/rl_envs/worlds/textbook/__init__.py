"""The finite worlds of the textbooks, each written as a `FiniteWorld`."""

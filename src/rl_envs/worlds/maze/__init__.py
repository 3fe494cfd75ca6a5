"""The rat maze."""

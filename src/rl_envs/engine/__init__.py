"""Runs a world: one env's episode logic, the storage and the driver of a batch, and the two Gymnasium classes."""

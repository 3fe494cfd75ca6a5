"""Batches that take and return PyTorch tensors, on a GPU or on the processor."""

"""A car too weak to drive straight up the hill."""

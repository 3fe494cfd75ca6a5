"""Cart-pole."""

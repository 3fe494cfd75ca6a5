"""The robot that finds its way to a goal through rooms that it has never seen."""

"""What a world declares: its options, state, observations and rules, and its model if it is finite."""

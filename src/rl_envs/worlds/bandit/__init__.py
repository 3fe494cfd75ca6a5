"""The many-armed bandit."""

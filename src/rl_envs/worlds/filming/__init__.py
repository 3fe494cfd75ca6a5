"""The drone that films a moving subject."""

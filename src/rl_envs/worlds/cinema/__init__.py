"""The drone that circles a wandering subject in a forest, with no wanted point to follow."""

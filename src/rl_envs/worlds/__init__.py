"""A folder for each family of worlds: its options, rules, view and expert."""

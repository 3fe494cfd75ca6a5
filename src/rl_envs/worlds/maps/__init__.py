"""Maps that users type, export or paste."""

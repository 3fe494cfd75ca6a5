"""Six driving tasks, on one car, one road description and one traffic model."""

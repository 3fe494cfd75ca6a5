"""The quadrotor that both drone tasks fly: its vehicle, flight, controller, paths and picture."""

"""An animal that must keep two needs met."""

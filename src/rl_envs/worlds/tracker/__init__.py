"""The quadrotor that tracks a flying target."""

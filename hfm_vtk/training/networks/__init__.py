"""The fit of networks."""

"""The ways to hold a field: networks and linear bases."""

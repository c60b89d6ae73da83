"""A camera's frames."""

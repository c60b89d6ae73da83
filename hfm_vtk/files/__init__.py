"""File formats, one module each, loaded when needed."""

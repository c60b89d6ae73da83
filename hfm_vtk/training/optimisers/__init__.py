"""Ways downhill."""

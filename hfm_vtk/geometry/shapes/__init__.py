"""The extents that a region is made of."""

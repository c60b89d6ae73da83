"""A fitted flow and its file, on NumPy alone."""

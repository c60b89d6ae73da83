"""Data, geometry, the network and the equations, on NumPy alone."""

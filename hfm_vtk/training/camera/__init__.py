"""The faults of a recording, which are found and taken out before the fit. docs/cameras.md gives the method."""

"""Every tunable constant of a fit, with its reason."""

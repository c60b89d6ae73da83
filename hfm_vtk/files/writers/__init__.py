"""Output formats, one module each. Every one defines `Writer`, a `Format`."""

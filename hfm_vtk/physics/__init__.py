"""The equations, their fields and their parameters, each declared once."""

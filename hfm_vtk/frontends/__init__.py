"""What users call: the command line, Python, PyVista, ParaView and plots. No maths."""

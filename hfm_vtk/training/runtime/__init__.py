"""Devices, processes, time and checkpoints."""

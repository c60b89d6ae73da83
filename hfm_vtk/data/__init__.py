"""Samples as they were read, checked once and loaded a step at a time."""

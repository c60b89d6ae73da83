"""Flows with a known answer."""

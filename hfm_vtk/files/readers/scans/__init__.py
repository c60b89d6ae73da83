"""What scanners and microscopes write: planes and volumes with their own spacing and times."""

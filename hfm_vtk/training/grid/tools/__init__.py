"""What any step on a grid computes with: the flow in modes, and matrices along its axes."""

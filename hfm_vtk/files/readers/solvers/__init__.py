"""What solvers and mesh generators write."""

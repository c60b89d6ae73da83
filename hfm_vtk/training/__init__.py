"""From snapshots to a model, with PyTorch."""

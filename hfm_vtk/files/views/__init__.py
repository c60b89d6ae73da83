"""Pictures that sum the scalar along rays, read as snapshots of a 3D flow."""

"""The fit of detailed pictures: the flow on a linear basis, and the dye followed along its paths."""

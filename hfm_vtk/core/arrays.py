"""The type of what the maths works on. Nothing is imported here, so that the physics can be listed at once."""

from typing import Any

Array = Any  # of NumPy or PyTorch; in the physics, also a NumPy array of SymPy's symbols

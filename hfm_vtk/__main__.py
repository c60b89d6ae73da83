"""`python -m hfm_vtk` is the same program as `hfm-vtk`."""

import sys

from .frontends.cli import main

if __name__ == "__main__":
    sys.exit(main())

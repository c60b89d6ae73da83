"""What `hfm-vtk plugin` does to the user's ParaViews."""

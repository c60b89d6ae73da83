"""Named arrays and tables, which have no mesh."""

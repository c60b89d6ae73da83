"""Where and when there is fluid, and its walls."""

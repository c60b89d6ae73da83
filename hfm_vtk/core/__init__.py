"""What every layer shares: errors, safe writing, and arrays of either library."""

"""The choices that the user left open: the grid, lam, and the model itself."""

"""Total variation of order 2 or 3 at alpha = 1 on a grid, where u is a spline with few knots."""

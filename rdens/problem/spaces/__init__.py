"""What the transform g may be: linear between knots, steps, or values on a grid, a mesh or a lattice."""

"""What is to be solved: the sample, the entropy family, regularizers and grids. Knows no solver."""

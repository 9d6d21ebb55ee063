"""The Python side of the R package, and fits as R objects."""

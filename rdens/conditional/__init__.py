"""Densities given covariates: tilts of a base law, each the answer to a convex problem."""

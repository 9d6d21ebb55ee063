"""Densities on the line that are made of pieces."""

"""Grids, integrals and searches on the line."""

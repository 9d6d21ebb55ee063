"""Densities in two or more dimensions."""

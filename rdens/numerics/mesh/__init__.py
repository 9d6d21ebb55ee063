"""Meshes, hulls and integrals over simplices."""

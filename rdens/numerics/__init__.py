"""The entropy family, integrals, meshes, hulls and banded algebra. Nothing here knows of data or fits."""

"""Tuning, intervals and resampling, built on problems, solvers and densities."""

"""Fits convolved with a Gaussian."""

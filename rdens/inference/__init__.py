"""Smoothing, intervals, resampling and tests."""

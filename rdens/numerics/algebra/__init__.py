"""Banded and sparse algebra, operators and fixed points."""

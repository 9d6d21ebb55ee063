"""Moved."""

from rdens.selection import AlphaSelection, select_alpha

__all__ = ["AlphaSelection", "select_alpha"]

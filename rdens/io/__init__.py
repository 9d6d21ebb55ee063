"""Saved fits: the schema that docs/file-format.md defines, its validation, and its migrations."""

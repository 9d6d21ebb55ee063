"""The gridless concave fit in one dimension."""

"""The gridless concave fit above one dimension."""

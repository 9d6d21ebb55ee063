"""Reading what users pass, and the observations that come of it."""

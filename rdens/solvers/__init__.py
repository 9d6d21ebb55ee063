"""One algorithm a file; each takes a problem and returns a `Fit`."""

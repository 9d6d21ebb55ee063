"""The E-step and EM, for observations that are known only to lie in intervals."""

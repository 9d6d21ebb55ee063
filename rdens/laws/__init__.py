"""The fitted distributions. They know neither the solvers nor the model."""

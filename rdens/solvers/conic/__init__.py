"""The primal and the dual of a problem on a grid, as the theory writes them, through cvxpy."""

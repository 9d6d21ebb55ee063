"""What is to be solved: the statement, the convex problem, its regularizers and its spaces."""

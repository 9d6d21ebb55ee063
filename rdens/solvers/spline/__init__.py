"""Quick total variation fits at alpha = 1 on a grid, for trying many values of lam and many folds."""

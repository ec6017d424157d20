"""Stage 2: split the rows into folds, and fit each fold's encoder on its training rows."""

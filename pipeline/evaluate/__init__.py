"""Stage 5: score the trained folds on their held-out rows."""

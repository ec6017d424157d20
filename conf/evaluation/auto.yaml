method: auto
folds: auto
keep_copies_together: true

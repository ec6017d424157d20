method: time
folds: 5

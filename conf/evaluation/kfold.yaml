method: kfold

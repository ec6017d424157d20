method: train

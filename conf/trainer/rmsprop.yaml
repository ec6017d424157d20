optimizer: rmsprop

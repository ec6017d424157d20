units: [20, 5]
activation: tanh
initializer: glorot_uniform

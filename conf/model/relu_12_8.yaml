units: [12, 8]
initializer: glorot_uniform

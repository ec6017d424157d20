units: [128]
initializer: glorot_uniform

optimizer: adamw
learning_rate: 0.003
weight_decay: 0.02
schedule: cosine
epochs: auto
batch_size: auto
patience: auto

# What search=tpe and search=random explore, unless search.space is given.
model.units: [[32], [64, 32], [128, 64], [128, 128], [256, 128]]
model.dropout: {low: 0.0, high: 0.5}
trainer.batch_size: [16, 32, 64, 128]
trainer.learning_rate: {low: 0.0003, high: 0.01, log: true}

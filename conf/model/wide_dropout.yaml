units: [50, 10]
dropout: 0.4

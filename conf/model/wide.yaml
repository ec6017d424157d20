units: [50, 10]

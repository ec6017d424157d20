units: [10]

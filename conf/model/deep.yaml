units: [10, 8]

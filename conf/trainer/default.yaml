optimizer: adam

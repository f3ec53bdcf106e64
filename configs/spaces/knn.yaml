parameters.n_neighbors: {low: 1, high: 30}
parameters.weights: [uniform, distance]

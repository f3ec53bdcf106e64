parameters.max_depth: {low: 3, high: 100, log: true}
parameters.min_samples_leaf: {low: 1, high: 20, log: true}

parameters.max_features: [sqrt, log2, 0.05]
parameters.min_samples_leaf: {low: 1, high: 10, log: true}

parameters.max_depth: {low: 2, high: 8}
parameters.learning_rate: {low: 0.03, high: 0.4, log: true}
parameters.n_estimators: {low: 100, high: 600, log: true}

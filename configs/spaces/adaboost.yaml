parameters.n_estimators: {low: 30, high: 400, log: true}
parameters.learning_rate: {low: 0.1, high: 1.5, log: true}

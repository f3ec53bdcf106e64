parameters.alpha: {low: 1.0e-5, high: 0.1, log: true}
parameters.learning_rate_init: {low: 1.0e-4, high: 0.01, log: true}

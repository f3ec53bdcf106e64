parameters.alpha: {low: 0.001, high: 3.0, log: true}

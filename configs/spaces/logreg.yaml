parameters.C: {low: 0.1, high: 1000.0, log: true}
balance: [weights, oversample, none]

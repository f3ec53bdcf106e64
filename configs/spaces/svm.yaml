parameters.C: {low: 0.03, high: 30.0, log: true}
parameters.loss: [hinge, squared_hinge]
balance: [weights, oversample, none]

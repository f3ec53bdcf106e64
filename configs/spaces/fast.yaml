learning_rate: {low: 3.0e-5, high: 3.0e-4, log: true}
embedding_learning_rate: {low: 3.0e-4, high: 0.005, log: true}
layers: {low: 2, high: 6}
label_smoothing: [0, 0.05, 0.1]

learning_rate: {low: 3.0e-4, high: 0.01, log: true}
dropout: {low: 0.1, high: 0.6}
batch_size: [16, 32, 64]

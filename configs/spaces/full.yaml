learning_rate: {low: 8.0e-6, high: 6.0e-5, log: true}
batch_size: [16, 32]
label_smoothing: [0, 0.05, 0.1]

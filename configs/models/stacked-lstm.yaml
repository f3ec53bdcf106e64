extends: lstm
description: Stacked LSTM layers under a ReLU layer
source: Hazra et al. (2020)
chosen: Two layers of 64 units, max pooling, a dense layer of 32, and the training settings of lstm.
max_length: 300
embedding_size: 100
units: [64, 64]
dense: [32]

family: neural
description: An LSTM over word embeddings
max_length: 200
embedding_size: 100
units: [64]
pooling: [max]
dropout: 0.4
batch_size: 32
epochs: auto
patience: 3
learning_rate: 3.0e-3

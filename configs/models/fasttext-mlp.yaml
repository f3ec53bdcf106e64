family: neural
description: An MLP on fastText vectors and character n-grams
source: A system of UrduFake 2020
chosen: The mean of 100-d vectors, TF-IDF of the 30,000 commonest n-grams, 128 units and early stopping.
features:
  - {unit: vectors, size: 100}
  - {unit: characters, ngrams: [1, 4], max_features: 30000}
dense: [128]
batch_size: 32
epochs: 15
patience: 3
learning_rate: 2.0e-3

family: neural
description: Dense layers on character TF-IDF
source: A system of UrduFake 2020
chosen: The 8,000 commonest n-grams, Adam at 0.0005, batches of 64 and early stopping.
features:
  - {unit: characters, ngrams: [1, 3], max_features: 8000}
dense: [2048, 512, 128]
dropout: 0.4
batch_size: 64
epochs: 15
patience: 3
learning_rate: 5.0e-4

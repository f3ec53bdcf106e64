extends: lstm
description: A small BiLSTM on frozen word vectors; the tutorial also has --with-title and --vectors with 50-d GloVe
source: The BiLSTM tutorial for the ISOT dataset
chosen: Adam at 0.01, dropout 0.1 and early stopping. The normaliser removes the dateline.
fold: [lowercase, homophones, punctuation, stop_words]
vocabulary: 20000
max_length: 100
embedding_size: 50
freeze_embeddings: true
units: [15]
bidirectional: true
pooling: [max]
dropout: 0.1
batch_size: 32
epochs: 10
patience: 4
learning_rate: 1.0e-2

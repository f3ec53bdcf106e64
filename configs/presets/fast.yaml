# For a CPU: the encoder's first layers, with the embeddings learning much faster than the rest.
layers: 3
max_length: auto
epochs: auto
token_budget: 1400000
# More passes over many short texts cost time and gain nothing on the validation split.
enough_steps: 800
learning_rate: 1.0e-4
embedding_learning_rate: 2.0e-3
head_learning_rate: 2.0e-4
# Without it a CPU can use the fused attention kernel, which halves the cost of long texts.
attention_dropout: 0
label_smoothing: 0.05

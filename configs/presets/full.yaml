# For a GPU: every layer, at the usual fine-tuning rate.
max_length: auto
epochs: auto
token_budget: 20000000
learning_rate: 2.0e-5
head_learning_rate: 1.0e-4
label_smoothing: 0.05

family: frozen
description: Logistic regression on the mean of the encoder's layers 6 to 10, with no fine-tuning
encoder: transformer
layers: 10
pooled_layers: 5
max_length: auto
estimator: logreg
parameters: {C: 8, max_iter: 500}

extends: lstm
description: Two LSTM layers on stemmed Nigerian news; --balance smote gives the SMOTE variant
source: Esan et al. (2023)
chosen: >-
  Skip-gram vectors to start from, 200 words, the last state, dropout 0.4, Adam at 0.001 and early stopping.
  Lemmas and stems are English, and are skipped for Amharic and Urdu. SMOTE blends the last hidden layer.
fold: [lowercase, homophones, punctuation, stop_words, lemmas, stems]
embedding_size: 300
units: [128, 64]
pooling: [last]
batch_size: 64
epochs: 150
patience: 5
warmup: 0
learning_rate: 1.0e-3
balance: none

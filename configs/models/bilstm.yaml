extends: lstm
description: A bidirectional LSTM over word embeddings
bidirectional: true

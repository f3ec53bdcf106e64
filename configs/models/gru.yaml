extends: lstm
description: A GRU over word embeddings
cell: gru

extends: lstm
description: A bidirectional GRU on skip-gram vectors, with max and mean pooling
source: A system of UrduFake 2020
chosen: 400 words, 100-d vectors, 64 units and the training settings of lstm.
max_length: 400
cell: gru
bidirectional: true
pooling: [max, mean]

family: transformer
description: An encoder's sentence vector joined with a character CNN's
source: The winner of UrduFake 2020, which used Urdu RoBERTa
chosen: >-
  The language's own encoder (set `encoder: urdu-roberta` for the paper's), 64 filters of each width from 3 to 5,
  and smoothing of 0.1.
encoder: transformer
character_cnn: {filters: 64, widths: [3, 4, 5]}
label_smoothing: 0.1

extends: esan-lstm
description: A convolution and an LSTM on stemmed Nigerian news
chosen: As for esan-lstm, with filters five words wide.
convolution: {filters: 128, widths: [5]}
units: [128]

extends: lstm
description: A convolution, then an LSTM
convolution: {filters: 64, widths: [3]}

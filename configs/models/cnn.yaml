extends: lstm
description: Convolutions over word embeddings
convolution: {filters: 64, widths: [1, 2, 3]}
units: []

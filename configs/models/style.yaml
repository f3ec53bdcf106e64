family: classical
description: Linear SVM on the commonest words, a text's opening and close, and its length
estimator: svm
parameters: {tol: 0.01}
fold: [homophones]
features:
  - {unit: words, ngrams: [1, 3], max_features: 3000}
  - {unit: edges, ngrams: [1, 4], scale: 0.7}
  - {unit: length, scale: 0.4}

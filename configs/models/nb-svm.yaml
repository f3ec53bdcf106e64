family: classical
description: Linear SVM on n-grams weighted by naive Bayes
source: Wang and Manning's NB-SVM (2012)
chosen: Cased word 1-2-grams and character 1-5-grams, each block scaled to length 1.
estimator: svm
parameters: {tol: 0.01}
fold: [homophones]
features:
  - {unit: words, ngrams: [1, 2], weighting: ratios}
  - {unit: characters, ngrams: [1, 5], weighting: ratios, max_features: 500000}

family: classical
description: Linear SVM on word and character TF-IDF; the baseline of every run
estimator: svm
features:
  - {unit: words, ngrams: [1, 2]}
  - {unit: characters, ngrams: [2, 4]}

family: ensemble
description: A soft vote of four classifiers on TF-IDF and summed fastText vectors
source: Team MUCS, UrduFake 2021
chosen: >-
  5,000 n-grams of each kind, XGBoost for the gradient boosting, the members' sizes, and class weights.
  Without --vectors the fastText vectors are trained on the training split.
combine: soft-vote
members:
  - &member
    family: classical
    name: random-forest
    estimator: random-forest
    parameters: {n_estimators: 200}
    fold: [lowercase, homophones, punctuation, stop_words]
    features:
      - {unit: words, max_features: 5000}
      - {unit: characters, ngrams: [2, 3], max_features: 5000}
      - {unit: vectors, size: 300, pooling: sum}
  - {<<: *member, name: mlp, estimator: mlp, parameters: {max_iter: 60}}
  - {<<: *member, name: gradient-boosting, estimator: gradient-boosting, parameters: {max_depth: 3, max_bin: 32}}
  - {<<: *member, name: adaboost, estimator: adaboost, parameters: {n_estimators: 50}}

family: ensemble
description: A hard vote of naive Bayes, logistic regression and an MLP on n-gram counts
source: A system of UrduFake 2020
chosen: The 20,000 commonest n-grams of each kind, and an MLP of 64 units. Mean probability breaks ties.
combine: hard-vote
members:
  - &member
    family: classical
    name: naive-bayes
    estimator: naive-bayes
    features:
      - {unit: words, ngrams: [1, 2], weighting: counts, max_features: 20000}
      - {unit: characters, ngrams: [1, 5], weighting: counts, max_features: 20000}
  - {<<: *member, name: logreg, estimator: logreg, parameters: {C: 0.05, max_iter: 300}}
  - {<<: *member, name: mlp, estimator: mlp, parameters: {hidden_layer_sizes: [64], max_iter: 30}}

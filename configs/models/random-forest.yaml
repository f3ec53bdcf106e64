extends: svm
description: A random forest on the most telling n-grams
estimator: random-forest
select: 10000
parameters: {n_estimators: 200, min_samples_leaf: 2, max_leaf_nodes: 2000}

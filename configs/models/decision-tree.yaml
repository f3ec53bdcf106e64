extends: svm
description: One decision tree on the most telling n-grams
estimator: decision-tree
select: 3000
parameters: {max_depth: 40, min_samples_leaf: 3}

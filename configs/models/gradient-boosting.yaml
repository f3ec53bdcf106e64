extends: svm
description: Gradient-boosted trees (XGBoost) on the most telling n-grams
estimator: gradient-boosting
select: 3000
parameters: {n_estimators: 200, max_depth: 4, learning_rate: 0.15, max_bin: 16, colsample_bytree: 0.5}

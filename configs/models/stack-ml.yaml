family: ensemble
description: The three best of six classical models under XGBoost
source: Ethio-Fake, which also gives its members social context (--context)
chosen: Members are ranked, and the stacker is fitted, on the validation split.
members: [logreg, gradient-boosting, svm, decision-tree, random-forest, naive-bayes]
keep: 3
combine: xgboost

combine: [linear, xgboost, soft-vote]
keep: [null, 2, 3]

extends: svm
description: Logistic regression on word and character TF-IDF
estimator: logreg
parameters: {C: 20, max_iter: 500}

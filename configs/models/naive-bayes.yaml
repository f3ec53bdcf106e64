extends: svm
description: Multinomial naive Bayes on word and character TF-IDF
estimator: naive-bayes
parameters: {alpha: 0.05}
context_weight: 2

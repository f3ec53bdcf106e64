family: classical
description: Logistic regression on --context and --engagements alone, without the text
estimator: logreg
parameters: {C: 2, max_iter: 500}

family: ensemble
description: One recipe for any corpus, which picks and stacks as many members as --time-budget allows
time_budget: 20
members:
  - family: ensemble
    name: cross-validated stack
    cross_validation: 5
    members: [nb-svm, {extends: svm, parameters: {tol: 0.01}}, naive-bayes, style, frozen]
  - transformer

family: ensemble
description: The language's encoder stacked with the n-gram models
members: [transformer, svm, naive-bayes]
combine: linear

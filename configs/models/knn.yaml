family: classical
description: Three nearest neighbours on word TF-IDF; the model is its training rows, so keep it private
estimator: knn
parameters: {n_neighbors: 3, metric: cosine}
features:
  - {unit: words}

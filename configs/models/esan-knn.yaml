extends: knn
description: The three nearest neighbours of Esan et al., on stemmed words
source: Esan et al. (2023)
chosen: Word TF-IDF as the features, and the settings of knn.
fold: [lowercase, homophones, punctuation, stop_words, lemmas, stems]
features:
  - {unit: words}
balance: none

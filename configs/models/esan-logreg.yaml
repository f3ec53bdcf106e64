extends: logreg
description: The logistic regression of Esan et al., on stemmed words
source: Esan et al. (2023)
chosen: Word TF-IDF as the features, and the settings of logreg.
fold: [lowercase, homophones, punctuation, stop_words, lemmas, stems]
features:
  - {unit: words}
balance: none

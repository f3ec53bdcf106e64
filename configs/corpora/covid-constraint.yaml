lang: en
description: English social-media posts about COVID-19
credit: The Constraint 2021 shared task (arXiv 2011.03327)
terms: No licence is stated.
repository: diptamath/covid_fake_news
commit: 030deba36d118c124709fd72d7d5f14c7bc69053
files:
  data/Constraint_Train.csv: 441f3985bb76eb69d1e488cf292f80add96c4dddfa43ba7c060889607837ddce
  data/Constraint_Val.csv: c610931d0641fe1d9b9495c453f99ae7aa45bf294c7db6333ec84ecebb0b6c3c
  data/english_test_with_labels.csv: 7152fc681884a22013218c5dd9a73c6fd99d4b084705723e1e49d18c97ca8281

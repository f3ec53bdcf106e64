family: transformer
description: Multilingual BERT adapted to Amharic (real weights untested)
encoder: Davlan/bert-base-multilingual-cased-finetuned-amharic

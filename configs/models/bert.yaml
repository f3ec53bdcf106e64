family: transformer
description: BERT base, for English
encoder: google-bert/bert-base-cased

family: transformer
description: Multilingual BERT; word pieces are learned for Amharic, which it cannot read
encoder: google-bert/bert-base-multilingual-cased

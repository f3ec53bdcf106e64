family: transformer
description: RoBERTa for Urdu (real weights untested)
encoder: urduhack/roberta-urdu-small

family: transformer
description: AfroLM, for African languages (real weights untested)
encoder: bonadossou/afrolm_active_learning
tokenizer_type: xlm-roberta
longest: 256

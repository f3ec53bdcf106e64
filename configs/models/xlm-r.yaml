family: transformer
description: XLM-R base, for 100 languages
encoder: FacebookAI/xlm-roberta-base

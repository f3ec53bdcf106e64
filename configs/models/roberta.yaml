family: transformer
description: RoBERTa base, for English
encoder: FacebookAI/roberta-base

family: transformer
description: Multilingual MiniLM, a quarter of XLM-R's work
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

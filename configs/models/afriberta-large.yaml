family: transformer
description: AfriBERTa large (real weights untested)
encoder: castorini/afriberta_large

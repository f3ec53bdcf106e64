family: transformer
description: AfriBERTa base, for African languages (real weights untested)
encoder: castorini/afriberta_base

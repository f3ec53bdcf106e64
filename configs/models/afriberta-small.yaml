family: transformer
description: AfriBERTa small (real weights untested)
encoder: castorini/afriberta_small

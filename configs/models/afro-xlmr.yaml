family: transformer
description: XLM-R adapted to African languages (real weights untested)
encoder: Davlan/afro-xlmr-base

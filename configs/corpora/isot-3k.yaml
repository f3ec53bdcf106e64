lang: en
description: A third party's sample of 3,000 English articles from ISOT
credit: ISOT Fake News Dataset
terms: No licence is stated.
caveat: Nearly all real articles are by Reuters, so a model learns one house style.
columns:
- title
- subject
- date
repository: Mattia26/Coursework1_DMS140
commit: e0fe6d8264b91cc63f7278603a57e0aea8894396
files:
  Fake_sample.csv: 54b892c85b2b4c44062bce2b584a59a923efb997d3a9aa336fd34b56b35dc880
  True_sample.csv: 2a0a6e6192f251ecff12653e92d38900e02413cd3e09abec09536b2c9f6bfd53

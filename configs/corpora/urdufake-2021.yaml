lang: ur
description: Urdu news articles of the UrduFake 2021 shared task
credit: Amjad, Sidorov, Zhila, Gómez-Adorno, Voronkov and Gelbukh, "Bend the Truth" (2020)
terms: Free to use with citation.
caveat: The fakes were written by hired journalists, and the test articles cover other events than the training set.
layout: urdufake-2021
related: [urdufake-2020]
repository: MaazAmjad/Urdu-Fake-news-detection-FIRE2021
commit: babef102af1050cee8e23bd2121dbe2228f9c7f6
files:
  Orignal_labels.xlsx: eafb10d0cba99eecb9ed0f8b521e0f315e747d3c9e7a3907760695feed3e5a21
  Test Dataset @ FIRE 2021.zip: a87d18a20cf297e413b247c9ad243a4013288cf87d103a690cfb9afe9f50a497
  Training Dataset@FIRE2021.zip: d86d34b4fd1b09951e04bc70fb9c068280778645370d2e4d62d017d225376158

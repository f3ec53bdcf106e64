lang: ur
description: Urdu news articles of the UrduFake 2020 shared task
credit: Amjad, Sidorov, Zhila, Gómez-Adorno, Voronkov and Gelbukh, "Bend the Truth" (2020)
terms: Free to use with citation.
caveat: The fakes were written by hired journalists. The training set of urdufake-2021 contains this test set.
layout: urdufake-2020
related: [urdufake-2021]
repository: MaazAmjad/Datasets-for-Urdu-news
commit: 9a64a08ec485fcfe597862b927c597fb0917e419
files:
  Test Dataset- Urdu Fake News @ FIRE 2020.zip: 62746abbefe1e063a3d970248861a8b01e0e819e04c088e757939e2209733fc0
  Urdu Fake News Dataset.zip: 1e1bc010455bcb25d26f65a8759412ef967f2e8106f0c6fd94ef12f1e9cda3e1

lang: ur
description: Urdu headlines
credit: The authors of "Hook and Bait Urdu" (GitHub user Sheetal83); labelled by journalists and native speakers
terms: No licence is stated.
caveat: It contains most of ax-to-grind.
related: [ax-to-grind]
repository: Sheetal83/Hook-and-Bait-Urdu
commit: e35b5fbf3f0d730fa9cb392a311efbbf79946b6f
files:
  Fake News 12166.xlsx: 74f32ad73f5bf517f72973846b4b45c2664bdafcb7bfddf4705fdf69af6ce5c8
  Fake News After 12166.xlsx: 3bee4489db2cae0640e9c6f943c27f538b054f6e9b22d924bff8303855adbb98
  Fake_News_After_31190.xlsx: 8b0adf1f5766fba282d2b0e2b41d588bc2c0861313a44b1e02aa42bc8127d6ef
  Final True News-11012.xlsx: c2e991db94fc6ba94cfd2fd5415ecc22fa6fcb83c63041b7d7fadbc8ed428ef8
  True_News_After_28478.xlsx: 02c86a1b7ad073c6a502eb4bdf6119f5b5b53f407a879426f6bcd12fd4cea741
  True_News_after_11012.xlsx: 67966e92a8adec0f3a5cb1948d67d3c71be9d2ebc81c8d3d9b9c366e8711d39d

lang: en
description: US political statements; pants-fire, false and barely-true count as fake
credit: Wang (ACL 2017), from PolitiFact's ratings
terms: Research use only.
layout: liar
read:
  fake_label: pants-fire,false,barely-true
  real_label: half-true,mostly-true,true
columns:
- subject
- speaker
- job
- state
- party
- venue
repository: thiagorainmaker77/liar_dataset
commit: b6f55d759d525f7150637fcdbc2c517d049408b7
files:
  test.tsv: ee41e2c741e0019216952625145af8c4aa8c8d3057ec68284b134267bb845e6f
  train.tsv: 23ef8cb7ff57b25c941100d0744039cebc595d65a67ea190f72b330a658d8c36
  valid.tsv: 8dd3d7ed1a11e78ed7df090c9eddb0f91147f895850c78d49dd7b4e88fd09a16

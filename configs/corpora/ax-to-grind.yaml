lang: ur
description: Urdu news items
credit: The authors of "Ax-to-Grind Urdu" (TrustCom 2023); labelled by journalists and native speakers
terms: No licence is stated.
caveat: This is a third party's copy, because the authors' own file of fakes has lost its letters.
read:
  fake_label: '1'
repository: zainali93/DomainAdaptation
commit: aae0d29f35301a4909a8eeb47f25268341087bb8
files:
  datasets/new_dataset1.xlsx: a105d4e0686d7547a8bd48e0fc217efdf723fe2581ad7b483f2a6d7d5c56da90

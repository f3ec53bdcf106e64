lang: am
description: Amharic social-media posts
credit: Menbere Hailu
terms: No licence is stated.
caveat: How it was labelled is not stated; the label may follow source and genre more than truth.
read:
  text_column: Actual_Post
repository: MenbereHailu/Amharic_Fake_News_Detection_On_Social_Media-_Using_Pretrained-_Language_Model
commit: da3b6588639d5e1c5abc6b98cbc9d436f7c26b91
files:
  Merged _Fakenews_Data.xlsx: 980270401c3b566d08d106c6bbbdaf9526e7215e10ff2ac0c5f145b8b8184aa0

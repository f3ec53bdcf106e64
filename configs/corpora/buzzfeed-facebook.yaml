lang: en
description: Facebook posts with engagement counts and no text; mostly false and mixed posts count as fake
credit: BuzzFeed News (2016)
terms: No licence is stated.
caveat: It has nine pages, and each page stays on one side of the split.
has_text: false
read:
  label_column: Rating
  fake_label: mostly false,mixture of true and false
  real_label: mostly true
group_by: Page
columns:
- Page
- Category
- Post Type
- Date Published
- share_count
- reaction_count
- comment_count
repository: BuzzFeedNews/2016-10-facebook-fact-check
commit: 339d3e9980140c024d4791c32c231411a4b20660
files:
  data/facebook-fact-check.csv: 5cac5d5cb31200c2e8063b4cf0cd13369e940b4ab699af35cdd5a8ba0d2c956b

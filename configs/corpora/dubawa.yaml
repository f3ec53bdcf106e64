lang: ng
description: Short fact-checked claims in English, mostly from Nigeria
credit: Verdicts by Dubawa; scraped and reduced to two labels by GitHub user PcNerd9
terms: No licence is stated.
caveat: The labels are noisy, and four claims in five are false.
read:
  text_column: Content
  fake_label: '0'
group_by: Link
repository: PcNerd9/Fake_news_detector
commit: ad9f4495b434173c42c7fa4ac26a1c92f13a4a14
files:
  created_dataset/pre_processed.csv: 157777831c12e6ac2b4f00b76875f9d34ba51f7113a9c35fe05af7d0abd44e21

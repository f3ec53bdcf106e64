name: Nigerian news
# The first is assumed unless the data has a `language` column.
iso_codes: [en, pcm, ha, yo, ig]
scripts: [Latin]
corpus: dubawa
model: xlm-r
english_morphology: true
replace:
  # Yoruba's under-dot is also typed as a vertical line. Tone marks stay.
  - ['\u0329', "\u0323"]

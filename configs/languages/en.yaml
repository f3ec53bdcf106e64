name: English
iso_codes: [en]
script: Latin
corpus: covid-constraint
model: roberta
english_morphology: true

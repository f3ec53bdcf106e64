name: English
iso_codes: [en]
scripts: [Latin]
corpus: covid-constraint
model: roberta
english_morphology: true

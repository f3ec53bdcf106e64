name: Urdu
iso_codes: [ur]
scripts: [Arabic]
corpus: urdufake-2021
model: xlm-r
replace:
  # Arabic keyboards give look-alike letters that encoders read as other tokens.
  - ['ـ', '']
  - ['ك', 'ک']
  - ['[يى](?!\p{M}*\u0654)', 'ی']
  - ['ه', 'ہ']
  - ['ة', 'ۃ']
  - ['٠', '۰']
  - ['١', '۱']
  - ['٢', '۲']
  - ['٣', '۳']
  - ['٤', '۴']
  - ['٥', '۵']
  - ['٦', '۶']
  - ['٧', '۷']
  - ['٨', '۸']
  - ['٩', '۹']
residue:
  - '(?i:see +more|continue +reading)'

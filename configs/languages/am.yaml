name: Amharic
iso_codes: [am]
scripts: [Ethiopic]
corpus: amharic-posts
model: xlm-r
replace:
  # Keyboards without Ethiopic punctuation spell it with colons; the word space is a space.
  - ['[፡:]{2,}', '።']
  - ['፡-', '፦']
  - ['፡', ' ']
residue:
  # "City, month day, year (agency)", as Fana (ኤፍ.ቢ.ሲ), ENA (ኢዜአ) and AMMA (አብመድ) open a story.
  - '(?:(?:(?:አዲስ አበባ|ባ[ሕህ]ር ?ዳር)[ ፣፤፦,]*|\b\p{L}{2,8} ?[፣፤] ?)?(?:መስከረም|ጥቅምት|[ህሕኅ]ዳር|ታ[ህሕኅ][ሳሣ][ስሥ]|ጥር|የካቲት|መጋቢት|ሚያ[ዝዚ]ያ|ግንቦት|ሰኔ|[ሀሃሐሓ]ምሌ|ነ[ሀሃሐሓ]ሴ|ጳ[ጉጕ]ሜን?) ?\d{1,2}[ ፣፤/,]*(?:ቀን )?\d{4} ?(?:ዓ[./]ም\.?)?[ ፣፤]*)?\( ?(?:ኤፍ[. ]*ቢ[. ]*ሲ\.?|ኢዜአ|አብመድ) ?\)(?: ?[-–])?'
  - '#?[ለየከበ]?(?:ኤፍ[. ]*ቢ[. ]*ሲ|ኢዜአ)|#?\bFBC\b'
  - '(?i:see +more|continue +reading)'
# Letters that sound alike and are swapped freely.
homophones:
  ሐሑሒሓሔሕሖ: ሀሁሂሀሄህሆ
  ኀኁኂኃኄኅኆ: ሀሁሂሀሄህሆ
  ሠሡሢሣሤሥሦ: ሰሱሲሳሴስሶ
  ዐዑዒዓዔዕዖ: አኡኢአኤእኦ
  ፀፁፂፃፄፅፆ: ጸጹጺጻጼጽጾ
  ሃኣ: ሀአ

# Removed in every language, after the language's own `residue`. Oniguruma regular expressions.
residue:
  # "WASHINGTON/AUSTIN, Texas (Reuters) -": a place in capitals, then the agency.
  - '(?:\b\p{Lu}{2}[\p{Lu}.''/ -]{0,40}(?:, ?[\p{L}./ -]{1,40}){0,2})?\( ?(?:Reuters|AP|AFP|NAN|APP) ?\) ?[-–—]+|\( ?Reuters ?\)'
  # A feed's "show the rest" button. Only after an ellipsis or at the end: "we will see more cases" stays.
  - '(?:(?<=\.\.\.) ?(?:See [Mm]ore|Continue [Rr]eading|Read [Mm]ore)\b(?: ?(?:See [Mm]ore|Continue [Rr]eading|Read [Mm]ore)\b)*)|(?:(?:See [Mm]ore|Continue [Rr]eading|Read [Mm]ore)[ .]*)+\z'

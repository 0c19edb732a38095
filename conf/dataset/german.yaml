german:
  title: German  # the 24 numeric columns; OpenML 31 is the other version, with 20
  options:
    features: 24

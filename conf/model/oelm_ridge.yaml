# Searches c = 2^−10 … 2^10 unless given `grid: {c: [...]}`.
oelm_ridge:
  title: Ridge ELM
  kind: oelm_ridge

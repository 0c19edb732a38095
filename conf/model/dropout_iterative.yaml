# Searches p, and the rates 0.01, 0.1 and 1 unless given `grid: {rate: [...]}`.
dropout_iterative:
  title: Dropout, iterative
  kind: iterative
  params: {method: dropout, epochs: 100}

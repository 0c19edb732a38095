# Searches p, and the rates 0.01, 0.1 and 1 unless given `grid: {rate: [...]}`.
dropconnect_iterative:
  title: DropConnect, iterative
  kind: iterative
  params: {method: dropconnect, epochs: 100}

# A quarter of the candidates of `rvfl`, since each takes three fits of its own.
robust_rvfl:
  title: Robust RVFL
  layer: rvfl
  penalty: relm
  weights: elmbench.rivals.correntropy
  params: {shrink_weights: true}
  grid:
    n_hidden: [1000]
    activation: [relu]
    width: [0.25, 0.5]
    c: [0.01, 0.1, 1.0]
    sigma: [2.0, 1.0]

# The layers of `rvfl`. At a small mu every row weighs about 10⁻⁸, so c must reach much higher.
if_rvfl:
  title: IF-RVFL
  layer: rvfl
  penalty: relm
  weights: elmbench.rivals.intuitionistic_fuzzy
  params: {shrink_weights: true}
  grid:
    n_hidden: [1000]
    activation: [sigmoid, relu]
    width: [0.25, 0.5]
    c: [0.1, 1.0, 10.0, 100.0, 1.0e3, 1.0e4, 1.0e5, 1.0e6, 1.0e7, 1.0e8, 1.0e9, 1.0e10]
    mu: [0.125, 2.0, 32.0]

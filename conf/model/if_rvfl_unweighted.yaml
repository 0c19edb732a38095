if_rvfl_unweighted:
  title: Unweighted IF-RVFL
  layer: rvfl
  penalty: relm
  weights: elmbench.rivals.intuitionistic_fuzzy
  class_weight: none
  base: if_rvfl
  grid:
    c: [1.0e-5, 1.0e-4, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1.0e3, 1.0e4, 1.0e5, 1.0e6, 1.0e7, 1.0e8, 1.0e9, 1.0e10]

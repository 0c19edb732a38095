rvfl_unweighted:
  title: Unweighted RVFL
  layer: rvfl
  penalty: relm
  class_weight: none
  base: rvfl
  grid:
    c: [1.0e-5, 1.0e-4, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1.0e3, 1.0e4, 1.0e5]

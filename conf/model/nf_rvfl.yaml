# The units read the fuzzy rules and not the features, so they need other widths than those of `rvfl`.
nf_rvfl:
  title: NF-RVFL
  layer: elmbench.rivals.NeuroFuzzyLayer
  penalty: relm
  grid:
    n_rules: [10, 50]
    n_hidden: [100, 1000]
    width: [4.0, 1.0]
    c: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]

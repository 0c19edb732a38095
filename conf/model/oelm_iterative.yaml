oelm_iterative:
  title: OELM, iterative
  kind: oelm_iterative
  base: oelm_ridge
  params: {max_steps: 1000}

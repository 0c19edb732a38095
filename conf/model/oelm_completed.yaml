oelm_completed:
  title: OELM, completed
  kind: oelm_completed
  base: oelm_ridge

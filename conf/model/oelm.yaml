oelm:
  title: OELM
  kind: oelm
  base: oelm_ridge

# The ridge is in effect r / (1 + c) and the scatter weighs 1 / c, so a strong ridge with a light scatter needs a large r.
mv_rvfl:
  title: MV-RVFL
  layer: rvfl
  penalty: mvelm
  base: rvfl
  grid:
    r: [100.0, 10000.0]

# The ridge is in effect r / (1 + c) and the scatter weighs 1 / c, so a strong ridge with a light scatter needs a large r.
mcv_rvfl:
  title: MCV-RVFL
  layer: rvfl
  penalty: mcvelm
  base: rvfl
  grid:
    r: [100.0, 10000.0]

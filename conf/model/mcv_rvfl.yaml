# The ridge is in effect r / (1 + c), so r = 100 reaches the strongest ridge of `rvfl`.
mcv_rvfl:
  title: MCV-RVFL
  layer: rvfl
  penalty: mcvelm
  base: rvfl
  grid:
    r: [1.0, 100.0]

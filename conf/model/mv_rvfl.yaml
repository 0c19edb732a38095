# The ridge is in effect r / (1 + c), so r = 100 reaches the strongest ridge of `rvfl`.
mv_rvfl:
  title: MV-RVFL
  layer: rvfl
  penalty: mvelm
  base: rvfl
  grid:
    r: [1.0, 100.0]

drop_rvfl:
  title: DropRVFL
  layer: rvfl
  penalty: relm
  drop: true
  base: rvfl

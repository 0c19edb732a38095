drop_geelm:
  title: DropGEELM
  penalty: geelm
  drop: true
  base: geelm

drop_mvelm:
  title: DropMVELM
  penalty: mvelm
  drop: true
  base: mvelm

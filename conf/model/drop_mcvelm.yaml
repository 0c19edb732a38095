drop_mcvelm:
  title: DropMCVELM
  penalty: mcvelm
  drop: true
  base: mcvelm

mcvelm:
  title: MCVELM
  penalty: mcvelm

mvelm:
  title: MVELM
  penalty: mvelm

geelm:
  title: GEELM
  penalty: geelm

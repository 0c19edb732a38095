drelm:
  title: DRELM
  penalty: drelm

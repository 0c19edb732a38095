elm:
  title: ELM
  penalty: elm

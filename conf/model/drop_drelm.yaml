drop_drelm:
  title: DropDRELM
  penalty: drelm
  drop: true
  base: drelm

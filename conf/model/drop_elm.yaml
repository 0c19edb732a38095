drop_elm:
  title: DropELM
  penalty: elm
  drop: true
  base: elm

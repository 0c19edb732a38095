drop_relm:
  title: DropRELM
  penalty: relm
  drop: true
  base: relm

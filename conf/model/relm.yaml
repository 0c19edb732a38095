relm:
  title: RELM
  penalty: relm

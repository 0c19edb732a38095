drop_geelm_published:
  title: DropGEELM as published
  penalty: geelm_published
  drop: true
  base: geelm_published

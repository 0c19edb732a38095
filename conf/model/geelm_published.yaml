geelm_published:
  title: GEELM as published
  penalty: geelm_published

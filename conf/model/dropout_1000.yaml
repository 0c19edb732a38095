dropout_1000:
  title: Dropout, 1000 masks
  kind: masks
  params: {method: dropout, n_masks: 1000}

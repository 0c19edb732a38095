dropout_10:
  title: Dropout, 10 masks
  kind: masks
  params: {method: dropout, n_masks: 10}

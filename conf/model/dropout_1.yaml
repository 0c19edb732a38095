dropout_1:
  title: Dropout, 1 mask
  kind: masks
  params: {method: dropout, n_masks: 1}

dropout_100:
  title: Dropout, 100 masks
  kind: masks
  params: {method: dropout, n_masks: 100}

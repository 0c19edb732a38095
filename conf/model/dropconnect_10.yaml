dropconnect_10:
  title: DropConnect, 10 masks
  kind: masks
  params: {method: dropconnect, n_masks: 10}

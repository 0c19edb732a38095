dropconnect_1:
  title: DropConnect, 1 mask
  kind: masks
  params: {method: dropconnect, n_masks: 1}

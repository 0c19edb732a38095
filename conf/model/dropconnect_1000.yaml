dropconnect_1000:
  title: DropConnect, 1000 masks
  kind: masks
  params: {method: dropconnect, n_masks: 1000}

dropconnect_100:
  title: DropConnect, 100 masks
  kind: masks
  params: {method: dropconnect, n_masks: 100}

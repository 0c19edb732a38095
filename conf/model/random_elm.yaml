# The layer searches 3, 23 … 203 units and six activations, unless the grid names others.
random_elm:
  title: Random ELM
  layer: random
  penalty: elm

kernel_elm:
  title: Kernel ELM
  kind: kernel  # the RBF kernel, over grid.width
  grid:
    c: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]

kernel_elm:
  title: Kernel ELM
  estimator: sklearn.kernel_ridge.KernelRidge
  params:
    kernel: precomputed  # the RBF kernel, over grid.width
  grid:
    alpha: [100.0, 10.0, 1.0, 0.1, 0.01, 0.001, 0.0001]

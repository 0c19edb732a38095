svm:
  title: RBF SVM
  estimator: sklearn.svm.SVC
  regressor: sklearn.svm.SVR
  params:
    kernel: precomputed  # the RBF kernel, over grid.width
  grid:
    C: [0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]

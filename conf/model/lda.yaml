lda:
  title: LDA
  estimator: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
  params:  # the default solver divides by rounding noise where a feature is constant within each class
    solver: lsqr
    shrinkage: 0.000001

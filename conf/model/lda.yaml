lda:
  title: LDA
  estimator: sklearn.discriminant_analysis.LinearDiscriminantAnalysis

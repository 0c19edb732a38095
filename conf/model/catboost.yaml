catboost:
  title: CatBoost
  estimator: catboost.CatBoostClassifier
  regressor: catboost.CatBoostRegressor
  params: {verbose: 0, thread_count: 1, allow_writing_files: false}

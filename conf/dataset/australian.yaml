australian:
  title: Australian
  openml_id: 40981
  codes_as_numbers: true
  source: Statlog (Australian Credit Approval) in the UCI Machine Learning Repository
  options:
    openml_note: OpenML's copy appears to hold ranks in place of values, so scores will differ from the paper's
    features: 14

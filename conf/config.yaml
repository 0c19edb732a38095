# Every setting and its default is in elmbench/settings/config.py. `elmbench --cfg job` prints them.
defaults:
  - settings
  - _self_
  - dataset: []
  - model: []
  - grid: tuned
  - experiment: study
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

# elmbench makes its own output folders, so Hydra is told to write nothing.
hydra:
  output_subdir: null
  run:
    dir: .

# Loss given default, on the generated defaults that `ballast sample --book lgd` writes.
name: secured-lgd
dataset: lgd

outcome:
  column: lgd              # the share of the exposure that was lost; blank while the workout is open
  type: fraction           # so every prediction lies between 0 and 1
  known_after_months: 24   # quick workouts lose least, so a month counts only once all of its have ended

columns:
  time: defaulted
  id: loan_id
  region: region

features:
  rules:
    ltv: {sign: positive}
    guaranteed: {sign: negative}

validation:
  holdout_months: 6

grid:
  - method: lasso
  - method: elastic_net
    alpha: [0.5]

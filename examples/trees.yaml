# What does a scorecard give up against boosted trees? On the book that
# `ballast sample` writes. Trees are only a benchmark, unless select.allow_trees is set.
name: trees-benchmark

outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id, region: region, audit: [age_band]}

features:
  encoding: woe
  rules:                     # trees keep to these signs too
    "late_*": {sign: positive}
    dti: {sign: positive}
    income: {sign: negative}

validation: {folds: 4}

grid:
  - method: lasso
  - method: trees
    depth: [2, 4]
    rounds: 200
    learning_rate: 0.1
    early_stopping: 20

# One penalty by seven solvers, and other methods beside it, on the book that
# `ballast sample` writes. See the report's Selection and Solvers.
name: compare-solvers

outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id, region: region, audit: [age_band]}
validation: {folds: 4}

grid:
  - method: elastic_net
    alpha: 0.5
    lambda: 0.002
    solver: [admm, gd, fista, sgd, momentum, adagrad, adam]
  - method: lasso
    lambda: {count: 20}
  - method: l1_minus_l2
    solver: npg
    lambda: 0.002
  - method: best_subset
    size: [5, 8]
  - method: unpenalized      # the report gives its standard errors

# Does a model carry over to states that it never saw? The book also drifts sharply.
name: sba-regions
dataset: sba

rows: {from: 2000-01, to: 2008-12}
outcome: {column: default, known_after_months: 12}
columns: {time: approval_date, id: loan_id, region: state}

features:
  include: [no_emp, new_exist, "*_job", urban_rural, rev_line_cr, low_doc, "*_appv"]
  encoding: woe

validation: {scheme: leave_region_out, folds: 5, test_months: 12}
grid:
  - method: elastic_net
    alpha: [0.5, 1]

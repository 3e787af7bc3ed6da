# A numeric outcome, on a rolling twelve-month window: bicycles hired each hour.
name: bike-hours

read:
  types: {hr: text, weekday: text, weathersit: text, season: text}

outcome: {column: cnt, type: numeric, known_after_months: 0}
columns: {time: dteday, id: instant}

features:
  exclude: [casual, registered, mnth]   # the first two add up to the outcome

validation: {folds: 6, train_months: 12}
select: {metric: mse}

# The glmnet side of race.sh: race.R DATA FITS TIME_COLUMN [COLUMN_TO_SKIP...]
# Text makes the design sparse. Blanks take the mean and a flag, once for all folds, which spares glmnet work.
suppressMessages({ library(data.table); library(glmnet) })
given <- commandArgs(TRUE)
cores <- parallel::detectCores()
loans <- fread(given[1], nThread = cores, stringsAsFactors = TRUE, colClasses = list(character = given[3]))
setDTthreads(1)
month <- substr(loans[[given[3]]], 1, 7)
bad <- loans$bad
loans[, c("bad", given[-(1:2)]) := NULL]
for (name in names(which(sapply(loans, anyNA)))) {
  blank <- is.na(loans[[name]])
  set(loans, j = paste0(name, "_missing"), value = as.numeric(blank))
  set(loans, j = name, value = fifelse(blank, mean(loans[[name]], na.rm = TRUE), as.numeric(loans[[name]])))
}
design <- if (any(sapply(loans, is.factor))) sparse.model.matrix(~., loans)[, -1] else as.matrix(loans)

plan <- fread(given[2], colClasses = list(character = "fold"))[method != "intercept_only"]
paths <- split(plan, by = c("fold", "alpha"))
results <- parallel::mclapply(paths, mc.cores = cores, function(path) {
  train <- month >= path$train_from[1] & month <= path$train_to[1]
  x <- design[train, ]
  # On a sparse design glmnet would give a constant column a coefficient.
  constant <- if (is.matrix(x)) NULL else which(colMeans(x^2) - colMeans(x)^2 < 1e-9)
  model <- glmnet(x, bad[train], family = "binomial", alpha = path$alpha[1], lambda = path$lambda, exclude = constant)
  if (path$fold[1] == "final") return(NULL)
  test <- month >= path$test_from[1] & month <= path$test_to[1]
  bads <- sum(bad[test])
  ranks <- apply(predict(model, design[test, ], s = path$lambda), 2, function(score) sum(frank(score)[bad[test] == 1]))
  data.table(candidate = path$candidate, auc = (ranks - bads * (bads + 1) / 2) / (bads * (sum(test) - bads)))
})
cat(max(rbindlist(results)[, mean(auc), by = candidate]$V1), "\n")

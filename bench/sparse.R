# The peer of sparse.py: sparse.R DATA FITS OUT [COEFFICIENTS].
# It fits the lambdas of FITS with each value of x0 held out, then on all rows.
# Given Ballast's COEFFICIENTS, it also compares the two objectives in every fit.
suppressMessages(library(glmnet))
paths <- commandArgs(TRUE)
lines <- readLines(paths[1])
numbers <- scan(text = chartr(":", " ", lines), quiet = TRUE)
pairs <- nchar(lines, "bytes") - nchar(gsub(":", "", lines, fixed = TRUE), "bytes")
labels <- cumsum(2 * pairs + 1) - 2 * pairs
y <- as.numeric(numbers[labels] == 1)
cells <- matrix(numbers[-labels], 2)
x <- sparseMatrix(rep(seq_along(pairs), pairs), cells[1, ] + 1, x = cells[2, ])
fold <- x[, 1]
x <- x[, -1]
fits <- subset(read.csv(paths[2]), method == "lasso")
lambda <- unique(fits$lambda)

log_loss <- function(eta, y) colMeans(pmax(eta, 0) + log1p(exp(-abs(eta))) - y * eta)
groups <- c(sort(unique(fold)), 0)
models <- lapply(groups, function(k) glmnet(x[fold != k, ], y[fold != k], family = "binomial", lambda = lambda))
tested <- sapply(head(seq_along(groups), -1), function(i) log_loss(predict(models[[i]], x[fold == groups[i], ]), y[fold == groups[i]]))
write.csv(tested, paths[3])

if (length(paths) > 3) {
  ours <- read.csv(paths[4])
  gaps <- sapply(seq_along(groups), function(i) {
    train <- x[fold != groups[i], ]
    sd <- sqrt(colMeans(train^2) - colMeans(train)^2)
    objective <- function(b) log_loss(as.matrix(cbind(1, train) %*% b), y[fold != groups[i]]) + lambda * colSums(abs(b[-1, ]) * sd)
    own <- subset(ours, fold == fits$fold[match(nrow(train), fits$train_rows)] & candidate <= length(lambda))
    place <- ifelse(own$term == "(intercept)", "0", substring(own$term, 2))
    objective(sparseMatrix(as.integer(place) + 1, own$candidate, x = own$value, dims = c(ncol(x) + 1, length(lambda)))) - objective(coef(models[[i]]))
  })
  cat(sprintf("Ballast's objective less glmnet's, over %d fits: from %.1e to %.1e\n", length(gaps), min(gaps), max(gaps)))
}

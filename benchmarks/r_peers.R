# The R side of r_peers.py, which starts it in a folder of matrices.

read_matrix <- function(...) {
  path <- paste0(..., ".in")
  values <- readBin(path, "double", file.size(path) / 8)
  matrix(values[-(1:2)], values[1], values[2])
}

write_matrix <- function(values, ...) {
  values <- as.matrix(values)
  writeBin(as.double(c(dim(values), values)), paste0(..., ".out"))
}

# Evaluates `work`, and writes its CPU time under the number i.
timed <- function(i, work) {
  times <- system.time(result <- suppressMessages(suppressWarnings(work)))
  write_matrix(times[["user.self"]] + times[["sys.self"]], "seconds", i)
  result
}

glmnet_predictions <- function(X, y, X_test, family, alpha) {
  strata <- if (family == "gaussian") numeric(length(y)) else y
  folds <- integer(length(y))
  folds[order(strata, runif(length(y)))] <- rep_len(1:5, length(y))
  fits <- apply(read_matrix("factors"), 1, simplify = FALSE, function(factors) {
    glmnet::cv.glmnet(
      X, y, family = family, alpha = as.double(alpha), foldid = folds,
      nlambda = 50, lambda.min.ratio = 0.003, penalty.factor = factors
    )
  })
  fit <- fits[[which.min(vapply(fits, function(fit) min(fit$cvm), 0))]]
  predictions <- predict(fit, X_test, s = "lambda.min", type = "response")
  if (family == "binomial") predictions <- cbind(1 - predictions, predictions)
  matrix(predictions, nrow(X_test))
}

# Returns the risks of the training rows, and then those of the test rows.
cox_predictions <- function(X, y, X_test, alpha) {
  folds <- integer(nrow(y))
  folds[order(y[, 2], runif(nrow(y)))] <- rep_len(1:5, nrow(y))
  y <- survival::Surv(y[, 1], y[, 2])
  fit <- glmnet::cv.glmnet(
    X, y, family = "cox", alpha = as.double(alpha), foldid = folds, nlambda = 25,
    penalty.factor = drop(read_matrix("factors"))
  )
  predict(fit, rbind(X, X_test), s = "lambda.min")
}

stopped_cox <- function(X, y, X_test, most) {
  factors <- drop(read_matrix("factors"))
  fit <- glmnet::glmnet(
    X, survival::Surv(y[, 1], y[, 2]), family = "cox", penalty.factor = factors,
    nlambda = 400, dfmax = as.integer(most) + sum(factors == 0), pmax = ncol(X)
  )
  sizes <- colSums(as.matrix(fit$beta)[factors > 0, , drop = FALSE] != 0)
  last <- sum(cumprod(sizes <= as.integer(most)))
  predict(fit, rbind(X, X_test), s = fit$lambda[last])
}

cox_effects <- function(X) {
  y <- read_matrix("y")
  library(survival)
  fit <- coxph(Surv(y[, 1], y[, 2]) ~ X + strata(y[, 3]), ties = "efron")
  write_matrix(cbind(coef(fit), confint(fit, level = 0.9)), "effects")
}

logistic_effects <- function(X) {
  fit <- glm(drop(read_matrix("y")) ~ X, family = binomial)
  limits <- suppressMessages(confint(fit, level = 0.9))
  write_matrix(cbind(coef(fit), limits)[-1, ], "effects")
}

predict_splits <- function(X, method, ...) {
  y <- read_matrix("y")
  for (i in seq_len(drop(read_matrix("n_splits")))) {
    train <- drop(read_matrix("train", i))
    X_train <- X[train, , drop = FALSE]
    X_test <- X[drop(read_matrix("test", i)), , drop = FALSE]
    set.seed(i)
    write_matrix(timed(i, method(X_train, y[train, ], X_test, ...)), "prediction", i)
  }
}

fine_map <- function(X) {
  Y <- read_matrix("Y")
  for (i in seq_len(ncol(Y))) {
    fit <- timed(i, susieR::susie(X, Y[, i], L = 10))
    holds <- function(set) seq_len(ncol(X)) %in% set
    write_matrix(fit$pip, "pip", i)
    write_matrix(vapply(fit$sets$cs, holds, logical(ncol(X))), "sets", i)
  }
}

arguments <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace(if (arguments[1] == "fine_map") "susieR" else "glmnet"))
X <- read_matrix("X")
switch(arguments[1],
  glmnet = predict_splits(X, glmnet_predictions, arguments[2], arguments[3]),
  cox = predict_splits(X, cox_predictions, arguments[2]),
  stopped_cox = predict_splits(X, stopped_cox, arguments[2]),
  coxph = cox_effects(X),
  glm = logistic_effects(X),
  fine_map = fine_map(X)
)

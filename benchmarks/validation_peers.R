# Writes R's predictions and figures for pbc and mgus2, for validation_peers.py.
suppressMessages({library(survival); library(riskRegression); library(pROC)})
folder <- commandArgs(TRUE)[1]
sets <- list(
  pbc = with(pbc, data.frame(cause = status, time, age, bili = log(bili), albumin, edema)),
  mgus2 = na.omit(with(mgus2, data.frame(
    cause = ifelse(pstat == 1, 1, 2 * death), time = ptime,
    age, male = 1 * (sex == "M"), hgb, mspike
  )))
)
horizons <- c(pbc = 1826.5, mgus2 = 120.5)
for (name in names(sets)) {
  d <- sets[[name]]
  at <- horizons[[name]]
  terms <- paste(names(d)[-(1:2)], collapse = "+")
  fit <- coxph(as.formula(paste("Surv(time, factor(cause)) ~", terms)), d, id = seq_len(nrow(d)))
  effects <- data.frame(coef = coef(fit), error = sqrt(diag(vcov(fit))))
  x <- as.matrix(d[-(1:2)])
  curves <- summary(survfit(fit, newdata = d, se.fit = FALSE), times = at)$pstate[1, , ]
  d$incidence1 <- curves[, 2]
  d$incidence2 <- curves[, 3]
  d$score <- drop(x %*% tail(coef(fit), ncol(x))) / 2

  risks <- list(model = d$incidence2)
  scored <- Score(risks, Hist(time, cause) ~ 1, d, times = at, cause = 2, summary = "ipa")
  observed <- summary(survfit(Surv(time, factor(cause)) ~ 1, d), times = at)$pstate[3]
  ranked <- concordance(Surv(time, cause == 2) ~ score, d, reverse = TRUE)
  slope <- coxph(Surv(time, cause == 2) ~ score, d, robust = TRUE)
  auc <- roc(d$cause == 2, d$incidence2, quiet = TRUE, direction = "<")
  logistic <- glm(cause == 2 ~ qlogis(incidence2), binomial, d)
  figures <- data.frame(
    value = c(
      ranked$concordance, coef(slope), scored$AUC$score$AUC, scored$Brier$score$IPA[2],
      observed / mean(d$incidence2), auc$auc, coef(logistic)[2]
    ),
    error = c(
      sqrt(ranked$var), sqrt(vcov(slope)), NA, NA, NA,
      sqrt(var(auc)), sqrt(vcov(logistic)[2, 2])
    )
  )
  for (part in c("d", "effects", "figures")) {
    write.csv(get(part), file.path(folder, paste0(name, "_", part, ".csv")), row.names = FALSE)
  }
}

# Writes competing_events.json. Run from this directory: Rscript competing_events.R
library(survival)
library(jsonlite)

set.seed(1)
n <- 120
days <- sapply(c(censored = 70, relapse = 35, transplant = 30, death = 80), function(mean) ceiling(rexp(n, 1 / mean)))
# At a tie, a relapse precedes a competing event, and either precedes censoring.
priority <- c("relapse", "transplant", "death", "censored")
first <- factor(priority[apply(days[, priority], 1, which.min)], colnames(days))
fit <- summary(survfit(Surv(apply(days, 1, min), first) ~ 1), times = c(7, 14, 28))

write_json(
  list(days = as.data.frame(days), times = fit$time, incidence = fit$pstate[, fit$states == "relapse"]),
  "competing_events.json", dataframe = "columns", digits = 14
)

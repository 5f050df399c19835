# Writes clustering.json: sandwich covariances for the cohort of validation.json. Run from this directory.
library(sandwich)
cohort <- as.data.frame(jsonlite::read_json("validation.json", simplifyVector = TRUE)$data)
set.seed(7)
cohort$person <- sample(70, nrow(cohort), replace = TRUE)
cohort$weight <- round(runif(nrow(cohort), 1, 3), 2) * rbinom(nrow(cohort), 1, 0.9)
counts <- as.vector(rmultinom(1, 70, rep(1, 70)))[cohort$person]

# The resample written out in full. Each draw of a person is a separate cluster.
resample <- cohort[rep(seq_len(nrow(cohort)), counts), ]
resample$person <- paste(resample$person, sequence(counts))

fit_clustered <- function(data) {
  data <- data[data$weight > 0, ]
  fit <- glm(y ~ age + marker, quasibinomial, data, weights = weight, control = glm.control(epsilon = 1e-14))
  covariance <- vcovCL(fit, cluster = data$person, type = "HC0", cadjust = FALSE)
  list(coefficients = unname(coef(fit)), covariance = unname(covariance))
}

out <- list(
  persons = cohort$person, counts = counts, weights = cohort$weight,
  clustered = fit_clustered(transform(cohort, weight = 1)),
  weighted_clustered = fit_clustered(cohort),
  resampled_weighted = fit_clustered(transform(resample, person = seq_along(person))),
  resampled_weighted_clustered = fit_clustered(resample),
  mean_variance = vcovCL(lm(age ~ 1, cohort), cluster = cohort$person, type = "HC0", cadjust = FALSE)[1, 1]
)
jsonlite::write_json(out, "clustering.json", auto_unbox = TRUE, digits = NA)

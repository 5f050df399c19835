"""External validation of published models and single predictors: `kind: validate`."""

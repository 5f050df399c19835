"""What fits a model to a cohort, and the resampling that judges the fit."""

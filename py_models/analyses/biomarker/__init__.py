"""`kind: biomarker`: markers and multi-gene scores, evaluated at prespecified cut-offs."""

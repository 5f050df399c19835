"""Who benefits from a treatment: a single-index proportional-odds model and its validation."""

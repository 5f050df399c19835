"""Metrics, curves, comparisons and treatment effects, from predictions and outcomes."""

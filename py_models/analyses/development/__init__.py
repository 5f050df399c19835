"""Develops a prediction model for a binary outcome, and validates the whole procedure that made it."""

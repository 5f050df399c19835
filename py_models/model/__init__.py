"""The model format, its SQL and its predictions in memory, and the designs that learners fit."""

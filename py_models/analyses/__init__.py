"""A composition for each kind of analysis, and their registry."""

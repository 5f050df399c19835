models:
  - name: int_measured_values
    description: One row per prediction point and a column per variable or feature, before anything is derived.

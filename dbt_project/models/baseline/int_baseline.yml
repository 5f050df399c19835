models:
  - name: int_baseline_values
    description: One row per patient and variable that has a measured or a derived value.
  - name: int_baseline
    description: The same, with each patient's dataset and id.

models:
  - name: int_settled_baseline
    description: "One row per patient and variable: the closest reading, or what those of its time combine to."

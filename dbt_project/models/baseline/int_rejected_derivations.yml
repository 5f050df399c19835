models:
  - name: int_rejected_derivations
    description: One row per patient and derived value that is impossible.

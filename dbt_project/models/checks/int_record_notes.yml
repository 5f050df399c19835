models:
  - name: int_record_notes
    description: One row per dataset and note on records that a definition settled or left out.

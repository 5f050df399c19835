models:
  - name: stg_site_units
    description: One row per field and patient whose unit is set by `site_units`.

-- One row per prediction point and a column per variable or feature: what models and conditions read.
-- depends_on: {{ ref('stg_variables') }}

{{ add_computed_values(ref('int_measured_values')) }}

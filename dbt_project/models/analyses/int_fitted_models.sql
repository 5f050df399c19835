-- One row per model that an analysis fitted or completed, compiled like any library model.

select
    *,
    false as needs_bases
from ({{ analysis_result('fitted_models', 'int_fits') }})

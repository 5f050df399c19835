-- noqa: disable=all
{# Generated from the table declarations by `make tables`. #}
with patient_assignments as ({{ analysis_result('patient_assignments') }}),
split_assignments as ({{ analysis_result('split_assignments') }}),
matched_patients as ({{ analysis_result('matched_patients') }})
select coalesce(analysis, null)::varchar as analysis,
coalesce(cohort, 'main')::varchar as cohort,
coalesce(design, null)::varchar as design,
coalesce(dataset, null)::varchar as dataset,
coalesce(patient_id, null)::varchar as patient_id,
coalesce(patient_group, null)::varchar as patient_group,
coalesce(subclass, null)::bigint as subclass,
coalesce(weight, null)::double as weight,
coalesce(is_synthetic, null)::boolean as is_synthetic
from ((select * from patient_assignments)
union all by name
(select
    * exclude (is_test),
    'split' as design,
    case when is_test then 'test' else 'training' end as patient_group
from split_assignments)
union all by name
(select
    * exclude (matching) rename (arm as patient_group),
    matching || '_matching' as design
from matched_patients))

-- One row per field and patient whose unit is set by `site_units`, which names a site, a trial or a file.

with fields as (
    select * from {{ ref('stg_fields') }}
    where cardinality(site_units) > 0
)

select
    fields.field_id,
    patients.patient_key,
    coalesce(
        fields.site_units[patients.site], fields.site_units[patients.trial], fields.site_units[fields.file_name]
    ) as site_unit
from fields
inner join {{ ref('stg_patients') }} as patients on fields.dataset = patients.dataset
where site_unit is not null

-- One row per field and reason for rejecting its values, and one for its accepted values.

with counts as (
    select
        field_id,
        rejection,
        count(*) as n_values,
        min(source_row) as source_row,
        arg_min(case when rejection is not null then label end, source_row) as label
    from {{ ref('stg_readings') }}
    group by all
    union all
    select
        field_id,
        rejection,
        count(*) as n_values,
        min(source_row) as source_row,
        arg_min(written, source_row) as label
    from {{ ref('stg_coded_records') }}
    group by all
)

select
    fields.dataset,
    if(fields.role = 'code', 'a code', fields.name) as variable,
    coalesce(variables.is_stored_only, false) as is_stored_only,
    counts.*
from counts
inner join {{ ref('stg_fields') }} as fields on counts.field_id = fields.field_id
left join {{ ref('stg_variables') }} as variables on fields.role = 'variable' and fields.name = variables.variable

-- One row per patient and derived value that is impossible. It points to the record of its first measured input.

with rejected as (
    select
        dataset,
        patient_key,
        unnest(_rejected_values, recursive := true)  -- noqa: AL03
    from {{ ref('int_patient_values') }}
    semi join {{ ref('stg_patients') }} using (patient_key)
    where _rejected_values is not null
),

inputs as (
    select
        rejected.*,
        variables.lowest,
        variables.highest,
        variables.unit,
        unnest(split(variables.derived_from, ' ')) as input_variable,
        generate_subscripts(split(variables.derived_from, ' '), 1) as input_index
    from rejected
    inner join {{ ref('stg_variables') }} as variables on rejected.variable = variables.variable
)

select
    inputs.dataset,
    inputs.patient_key,
    inputs.variable,
    printf('%.4g', inputs.value) as label,
    arg_min(measured.field_id, inputs.input_index) as field_id,
    arg_min(measured.source_row, inputs.input_index) as source_row,
    'it is derived from ' || string_agg(inputs.input_variable, ' and ' order by inputs.input_index) || ', and is '
    || {{ describe_limits('inputs.lowest', 'inputs.highest', 'inputs.unit') }}
    || ' (check those columns and their units)' as rejection
from inputs
inner join {{ ref('int_settled_baseline') }} as measured
    on inputs.patient_key = measured.patient_key and inputs.input_variable = measured.variable
group by inputs.dataset, inputs.patient_key, inputs.variable, inputs.value, inputs.lowest, inputs.highest, inputs.unit

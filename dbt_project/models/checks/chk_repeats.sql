-- Readings that disagree at the time of a baseline, with nothing to say how they combine. One message for each type
-- of variable lists all that need `repeats`, so that one edit settles a file with several readings a day.
{{ config(materialized='view') }}

with records as (
    select distinct
        points.patient_key,
        combined.variable,
        combined.field_id is null as is_derived,
        unnest(combined.conflict) as record
    from {{ ref('int_combined_readings') }} as combined
    inner join {{ ref('int_points') }} as points on combined.patient_key = points.point_key
    where combined.conflict is not null
),

described as (
    select
        records.patient_key,
        records.variable,
        records.is_derived,
        fields.dataset,
        patients.patient_id,
        mapped.variable as mapped_variable,
        coalesce(
            records.record.label,
            case
                when variables.type = 'boolean' then if(records.record.value = 1, 'yes', 'no')
                else printf('%.12g', records.record.value)
            end
        ) || ' in '
        || {{ format_cell_location('records.record.source_row') }}
            as citation,
        case
            when mapped.variable = 'urine_volume' then 'sum (or max, if they record one volume twice)'
            when mapped.type = 'number' then 'mean (or median, min or max)'
            when mapped.type = 'boolean' then 'any (or all)'
            when ranks.level is not null then 'max (the most severe; or min)'
        end as rules,
        case
            when fields.is_wide then printf('%s: {column: %s, ', mapped.variable, fields.source_column)
            else printf('names: {TEST: {variable: %s, ', mapped.variable)
        end || 'repeats: ' || split_part(rules, ' ', 1) || if(fields.is_wide, '}', '}' || '}') as example
    from records
    inner join {{ ref('stg_fields') }} as fields on records.record.field_id = fields.field_id
    inner join {{ ref('stg_patients') }} as patients on records.patient_key = patients.patient_key
    inner join {{ ref('stg_variables') }} as variables on records.variable = variables.variable
    inner join {{ ref('stg_variables') }} as mapped
        on mapped.variable = if(fields.role = 'variable', fields.name, records.variable)
    left join {{ ref('level_ranks') }} as ranks on mapped.variable = ranks.variable and ranks.severity = 1
),

conflicts as (
    select
        dataset,
        patient_key,
        variable,
        is_derived,
        arg_min(mapped_variable, citation) as mapped_variable,
        arg_min_null(rules, citation) as rules,
        arg_min_null(example, citation) as example,
        printf(
            'Patient ''%s'' has records of %s that disagree at the time of the baseline: %s, but %s',
            patient_id, variable, min(citation), max(citation)
        ) as finding
    from described
    group by dataset, patient_key, patient_id, variable, is_derived
)

select
    arg_min(finding, (is_derived, variable, patient_key)) || {{ format_remaining_count('count(*)') }} || '. '
    || case
        when rules is null
            then printf(
                'The levels of %s cannot be combined: correct the records, give them times, or choose with only_rows.',
                string_agg(distinct mapped_variable, ', ' order by mapped_variable)
            )
        else printf(
            'To combine them, add the same repeats: %s wherever the dataset ''%s'' maps %s, as in %s.',
            rules, dataset, string_agg(distinct mapped_variable, ', ' order by mapped_variable),
            arg_min(example, (is_derived, variable, patient_key))
        )
    end as message
from conflicts
group by dataset, rules

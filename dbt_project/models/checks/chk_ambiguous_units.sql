-- Columns that state no unit, and whose values are possible in the dictionary's unit but usual in another.
{{ config(materialized='view') }}

with flagged as materialized (
    select
        fields.field_id,
        fields.file_id,
        fields.origin_index,
        fields.origin_column,
        fields.file_name,
        fields.source_column,
        ambiguous.*,
        variables.unit as dictionary_unit,
        units.unit is not null as is_convertible
    from {{ ref('stg_fields') }} as fields
    inner join {{ ref('ambiguous_units') }} as ambiguous on fields.name = ambiguous.variable
    inner join {{ ref('stg_variables') }} as variables on fields.name = variables.variable
    left join {{ ref('units') }} as units on ambiguous.variable = units.variable and ambiguous.unit = units.unit
    where fields.role = 'variable'
),

counts as (
    select
        flagged.*,
        count(*) as n_values,
        count(*) filter (where readings.value > flagged.value_above and readings.value < flagged.value_below)
            as n_suspect,
        min(readings.source_row)
        filter (where readings.value > flagged.value_above and readings.value < flagged.value_below) as source_row
    from {{ ref('stg_readings') }} as readings
    inner join flagged on readings.field_id = flagged.field_id
    -- Zero is the same in every unit.
    where not readings.has_unit and readings.value <> 0
    group by all
)

select
    {{ format_cell_location('counts.source_row', 'counts') }}
    || printf(
        ': %d of the %d values of %s lie between %g and %g, which is rare in %s and usual in %s. ',
        n_suspect, n_values, variable, value_above::double, value_below::double, dictionary_unit, unit
    )
    || case
        when is_convertible then printf('State the unit: ''unit: %s'' or ''unit: %s''', unit, dictionary_unit)
        else printf('Convert them if need be, and state ''unit: %s''', dictionary_unit)
    end
    || printf('. To score a file, head the column like ''%s (%s)''.', variable, dictionary_unit) as message
from counts
where n_values >= min_value_count and n_suspect > tolerated_share * n_values

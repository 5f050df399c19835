{# A post-hook: if the model has rows, raises an error with its first 8 messages. #}
{% macro raise_check_errors() %}
    select error(string_agg(message, chr(10) order by message))
    from (select message from {{ this }} order by message limit 8)
    having count(*) > 0
{% endmacro %}

{#
    A left join to `origins`, which has the file_name and file_row behind a row of a query or of a set of files. It has
    no match for a row of a plain file, or for a value that a query computed.
#}
{% macro join_row_origins(file_id, origin_index, source_row) -%}
    left join {{ source('raw', 'row_origins') }} as origins
        on
            {{ file_id }} = origins.file_id and {{ origin_index }} = origins.origin_index
            and {{ source_row }} = origins.source_row
{%- endmacro %}

{# The file, row and column of the cell at `source_row` of `fields`, which is a row of stg_fields. #}
{% macro format_cell_location(source_row, fields='fields') -%}
    coalesce(
        (
            select min(origins.file_name || ', row ' || origins.file_row)
            from {{ source('raw', 'row_origins') }} as origins
            where
                origins.file_id = {{ fields }}.file_id and origins.origin_index = {{ fields }}.origin_index
                and origins.source_row = {{ source_row }}
        ) || ', column ''' || {{ fields }}.origin_column,
        {{ fields }}.file_name || ', row ' || {{ source_row }} || ', column ''' || {{ fields }}.source_column
    ) || ''''
{%- endmacro %}

{% macro format_remaining_count(count) -%}
    case when {{ count }} > 1 then ' (and ' || ({{ count }} - 1) || ' more like it)' else '' end
{%- endmacro %}

{# Why a record has no `days` since the index, or null if it has. #}
{% macro explain_missing_time(days, has_time) -%}
    case when {{ days }} is null then if({{ has_time }}, 'its patient has no index time', 'it has no time') end
{%- endmacro %}

{% macro describe_limits(lowest, highest, unit) -%}
    printf('outside the possible %.8g to %.8g %s', {{ lowest }}::double, {{ highest }}::double, {{ unit }})
{%- endmacro %}

{#
    A message for each variable with too many rejected values to be entry errors: any in an outcome, or over 5% in a
    predictor. `counts` has dataset, variable, rejection (null for accepted values), n_values, and where values
    were rejected, the field_id, source_row and label of one.
#}
{% macro check_rejected_share(counts) %}
    {% set tolerated_share = 0.05 %}
    select
        {{ format_cell_location('totals.example.source_row') }}
        || printf(
            ': ''%s'' cannot be %s, because %s. That rejects %d of its %d values in the dataset ''%s''; %s.',
            totals.example.label, totals.variable, totals.example.rejection, totals.n_rejected::bigint,
            totals.n_values::bigint, totals.dataset,
            case
                when totals.is_outcome then 'an outcome may have none'
                else 'the limit is {{ (100 * tolerated_share) | int }}%'
            end
        ) as message
    from (
        select
            dataset,
            variable,
            variable in (
                select outcomes.variable from {{ ref('stg_outcome_definitions') }} as outcomes
                where outcomes.variable is not null
            ) as is_outcome,
            sum(n_values) as n_values,
            sum(n_values) filter (where rejection is not null) as n_rejected,
            first(counts order by n_values desc, field_id, source_row) filter (where rejection is not null) as example
        from {{ counts }} as counts
        group by all
    ) as totals
    inner join {{ ref('stg_fields') }} as fields on totals.example.field_id = fields.field_id
    where totals.is_outcome or totals.n_rejected > {{ tolerated_share }} * totals.n_values
{% endmacro %}

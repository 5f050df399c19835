-- One row per variable: the dictionary's and the study's own.

with variables as (
    select * from {{ ref('variables') }}
    union all by name
    select
        *,
        false as needs_unit
    from {{ source('raw', 'own_variables') }}
)

select
    variables.* replace (
        {% for flag in ('is_stored_only', 'is_feature', 'is_candidate') %}
            coalesce(variables.{{ flag }}, false) as {{ flag }},
        {% endfor %}
    ),
    variable in (select defaults.variable from {{ source('raw', 'default_values') }} as defaults) as has_default,
    variable in (select name from {{ source('raw', 'fields') }} where role = 'variable') as is_mapped
from variables

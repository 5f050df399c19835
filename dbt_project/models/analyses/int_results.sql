-- One row per analysis and step, with a list of structs for each result table. Findings are listed by `step_order`.
{{ config(materialized='view') }}

{% for step in [ref('int_evaluations'), ref('int_fits'), ref('int_descriptions')] %}
    select
        *,
        {{ loop.index }} as step_order
    from {{ step }}
    union all by name
{% endfor %}
select
    analysis,
    is_synthetic,
    imputation_diagnostics,
    _messages as messages
from {{ ref('int_imputations') }}
where imputation_diagnostics is not null

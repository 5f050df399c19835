with findings as (
    select
        analysis,
        step_order,
        generate_subscripts(findings, 1) as position_in_step,
        unnest(findings, recursive := true),  -- noqa: AL03
        is_synthetic
    from {{ ref('int_results') }}
)

select
    analysis,
    row_number() over (partition by analysis order by step_order, position_in_step) as position,
    topic,
    finding,
    is_synthetic
from findings

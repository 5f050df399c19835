with tests as (
    select
        name as variable,
        min(unmapped_test) as test_name,
        min(unit) as test_unit
    from {{ ref('stg_fields') }}
    where unmapped_test is not null
    group by name
)

select
    variable,
    type,
    coalesce(unit, tests.test_unit) as unit,
    lowest,
    highest,
    replace(derived_from, ' ', ', ') as derived_from,
    coalesce(description, tests.test_name) as description
from {{ ref('stg_variables') }}
left join tests using (variable)

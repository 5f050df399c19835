-- One row per analysis, variable that it reads (`input`), and variable behind it whose declared default some eligible
-- patients were given, with how many they are.
-- noqa: disable=LT02
{% if has_raw_rows('default_values') %}

with recursive inputs as (
    select
        analysis,
        variable as input,
        variable
    from {{ select_analysis_variables() }}
    where is_predictor
    union
    select
        inputs.analysis,
        inputs.input,
        edges.source_variable as variable
    from inputs
    inner join {{ select_variable_sources() }} as edges on inputs.variable = edges.variable
),

counts as (
    select
        analysis,
        variable,
        count(distinct _own_patient_key) as n_patients
    from (
        select
            analysis,
            _own_patient_key,
            unnest(_defaulted) as variable
        from {{ ref('int_cohort_values') }}
    )
    group by all
)

select * from inputs
inner join counts using (analysis, variable)

{% else %}

select
    null::varchar as analysis,
    null::varchar as input,
    null::varchar as variable,
    null::bigint as n_patients
where false

{% endif %}

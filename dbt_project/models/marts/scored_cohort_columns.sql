{% set longest_name = 63 %}  {# PostgreSQL's limit #}

with fixed as (
    select
        unnest([
            'dataset', 'patient_id', 'person_id', 'index_at',
            'site', 'trial', 'arm', 'enrollment_quarter', 'is_synthetic'
        ]) as wanted,
        0 as place
),

variables as (
    select
        variable as name,
        sum(n_ranges) > 0 as has_ranges,
        coalesce(nullif(rtrim(min(description), '.'), ''), variable) || coalesce(' (' || min(unit) || ')', '') as about
    from {{ ref('int_dataset_variables') }}
    group by variable
    having sum(n_patients) > 0
),

outcomes as (
    select
        outcome as name,
        case
            when bool_and(is_binary) then '1 for yes and 0 for no'
            when bool_or(free_days) then 'free days, so higher is better'
            else 'a WHO level, an ordinal level counted from 0, or days; higher is worse'
        end as about
    from {{ ref('int_outcome_coverage') }}
    where reason is null or is_declared
    group by all
),

-- A library model scores a patient alike in every analysis, so it needs one column. Others are named by analysis.
models as (
    select distinct
        case when is_own then analysis end as analysis,
        model as name,
        case when is_own and not starts_with(model || '_', analysis || '_') then analysis || '_' else '' end
        || model as stem,
        model || case when is_own then ' in the analysis ' || analysis else '' end as about,
        output,
        has_score,
        has_risk
    from (
        select
            analysis,
            model,
            output,
            has_score,
            has_risk,
            true as is_own
        from {{ ref('int_fitted_models') }}
        union all
        select
            analysis,
            model,
            output,
            has_score,
            has_risk,
            output = 'index' as is_own
        from {{ ref('int_analysis_models') }}
        anti join {{ ref('int_fitted_models') }} using (analysis, model)
        where reason is null
    ) as scored
    where scored.analysis not in (select times.analysis from {{ source('raw', 'prediction_times') }} as times)
),

listed as (
    select
        name as wanted,
        1 as place,
        'variable' as kind,
        null as analysis,
        name,
        about || ', at baseline. Null where missing'
        || case when has_ranges then ' or known only as a range.' else '.' end as description
    from variables
    union all by name
    select * from fixed
    {% for kind, bound in (('low', 'least'), ('high', 'most')) %}
        union all by name
        select
            name || '_{{ kind }}' as wanted,
            2 as place,
            'range_{{ kind }}' as kind,
            name,
            'The {{ bound }} that ' || name || ' can be, where it is known only as a range.' as description
        from variables
        where has_ranges
    {% endfor %}
    union all by name
    select
        'in_' || analysis || case when cohort = 'main' then '' else '_' || cohort end as wanted,
        3 as place,
        'cohort' as kind,
        analysis,
        cohort as name,
        'Whether the analysis ' || analysis || ' used the patient in its cohort ' || cohort || '.' as description
    from {{ source('raw', 'cohorts') }}
    union all by name
    select
        'eligible_' || analysis || case when cohort = 'main' then '' else '_' || cohort end as wanted,
        6 as place,
        'eligibility' as kind,
        analysis,
        cohort as name,
        'Whether the patient is eligible for the cohort ' || cohort || ' of the analysis ' || analysis || '.'
            as description
    from {{ source('raw', 'cohorts') }}
    union all by name
    select
        'outcome_' || name as wanted,
        4 as place,
        'outcome' as kind,
        name,
        'The outcome ' || name || ': ' || about || '. Null where the record cannot establish it.' as description
    from outcomes
    {% for kind, condition, text in (
        ('score', "output <> 'index' and has_score", 'Points or linear predictor'),
        ('risk', "output <> 'index' and has_risk", 'Predicted probability'),
        ('benefit_index', "output = 'index'", 'Benefit index, where higher is more benefit,'),
        ('benefit_group', "output = 'index'", 'B1 (most benefit), B2 or B3, or else B or NB,'),
        ('two_way_group', "output = 'index'", 'B (benefit expected) or NB'),
    ) %}
        union all by name
        select distinct
            '{{ kind }}_' || stem as wanted,
            5 as place,
            '{{ kind }}' as kind,
            analysis,
            name,
            '{{ text }} from ' || about || '. Null where the patient is not eligible or lacks an input.' as description
        from models
        where {{ condition }}
    {% endfor %}
),

-- Where names clash, whatever their case, the earlier place keeps the name and the others get a checksum.
named as (
    select
        *,
        regexp_replace(wanted, '\W', '_', 'g') as plain,
        case
            when
                length(plain) <= {{ longest_name }}
                and count(*) over (partition by lower(plain) order by place, plain <> wanted) = 1 then plain
            else left(plain, {{ longest_name - 9 }}) || '_' || left(md5(concat_ws(' ', kind, analysis, name)), 8)
        end as column_name
    from listed
)

select
    column_name,
    row_number() over (
        order by greatest(place, 2) asc, analysis asc nulls first, name asc, place asc, kind desc
    ) as position,
    kind,
    analysis,
    name,
    description
from named
where place > 0

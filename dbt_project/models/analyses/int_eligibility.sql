-- One row per cohort of an analysis, patient of its dataset and prediction point, with the first rule that fails there.
-- A condition that is unknown is not met. Being at risk is the step after the conditions; at a declared time it is
-- judged first, since a patient who has left has no values, unless a condition is false at the very first time.
-- `row_key` identifies the row to the later steps: the patient's key at baseline, and otherwise the point's.
-- depends_on: {{ ref('int_feature_values') }}
-- depends_on: {{ ref('int_points') }}

with failures as (
    {% for rule in get_cohort_rules() %}
        select
            {{ quote_literal(rule['analysis']) }} as analysis,
            {{ quote_literal(rule['cohort']) }} as cohort,
            {{ rule['step'] }} as step,
            patient_key as point_key,
            is_met
        from (
            select
                patient_key,
                ({{ rule['condition'] }}) as is_met
            from {{ join_named_features(ref('int_patient_values')) }}
            where dataset = {{ quote_literal(rule['dataset']) }}
        )
        where is_met is not true
        union all
    {% endfor %}
    select
        null::varchar as analysis,
        null::varchar as cohort,
        null::integer as step,
        patient_key as point_key,
        null::boolean as is_met
    from {{ ref('int_patient_values') }}
    where false
),

first_failures as (
    select
        analysis,
        cohort,
        point_key,
        min(step) as step,
        arg_min(is_met is null, step) as is_unknown
    from failures
    group by all
),

cohorts as (
    select
        analysis,
        cohort,
        cohorts.dataset,
        coalesce(list_min(times.hours), times.from_hours) as first_hours,
        count(rules.step)::integer + 1 as risk_step
    from {{ source('raw', 'cohorts') }} as cohorts
    left join {{ source('raw', 'cohort_rules') }} as rules using (analysis, cohort)
    left join {{ source('raw', 'prediction_times') }} as times using (analysis)
    group by all
),

members as (
    select
        cohorts.analysis,
        cohorts.cohort,
        cohorts.risk_step,
        patients.patient_key,
        coalesce(points.point_key, patients.patient_key) as point_key,
        points.hours,
        points.hours = cohorts.first_hours as is_first,
        points.exclusion
    from cohorts
    inner join {{ ref('stg_patients') }} as patients on cohorts.dataset = patients.dataset
    left join {{ ref('int_analysis_points') }} as points
        on cohorts.analysis = points.analysis and patients.patient_key = points.patient_key
)

select
    analysis,
    cohort,
    members.patient_key,
    point_key,
    case when members.hours is null then members.patient_key else point_key end as row_key,
    members.hours,
    case
        when first_failures.step is null or not members.is_first or (members.is_first and first_failures.is_unknown)
            then members.exclusion
    end as risk_exclusion,
    case when risk_exclusion is null then first_failures.step else members.risk_step end as failed_step,
    case when risk_exclusion is null then first_failures.is_unknown end as is_unknown
from members
left join first_failures using (analysis, cohort, point_key)

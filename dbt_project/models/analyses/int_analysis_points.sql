-- One row per analysis and point that is not simply a patient's baseline: each declared prediction time, and each
-- baseline that an event cuts short or leaves not at risk. `exclusions` lists the outcomes of which the patient is not
-- at risk there, and `exclusion` is set if that is all of them.
-- A cut is used only if it loses no variable that the analysis reads: a gap that only events cause would predict them.
-- depends_on: {{ ref('int_patient_values') }}

with outcomes as (
    select
        analysis,
        dataset,
        outcome,
        count(*) over (partition by analysis, dataset) as n_outcomes
    from {{ ref('int_analysis_outcomes') }}
    where reason is null
),

cuts as (
    select
        cuts.*,
        points.point_key,
        patients.dataset
    from {{ ref('int_event_cuts') }} as cuts
    inner join {{ ref('stg_patients') }} as patients on cuts.patient_key = patients.patient_key
    semi join outcomes
        on cuts.analysis = outcomes.analysis and patients.dataset = outcomes.dataset and cuts.outcome = outcomes.outcome
    left join {{ ref('int_points') }} as points
        on
            cuts.patient_key = points.patient_key and cuts.cut_days = points.cut_days and cuts.cut_day = points.cut_day
            and cuts.cut_instant is not distinct from points.cut_instant
),

used_panels as (
    select
        features.assay,
        features.panel,
        variables.analysis
    from {{ ref('int_feature_values') }} as features
    inner join {{ select_analysis_variables() }} as variables on features.variable = variables.variable
    union by name
    select * from {{ source('raw', 'analysis_assays') }}
),

baseline_exclusions as (
    select
        analysis,
        outcome,
        patient_key,
        cut_days as days,
        'event' as exclusion
    from cuts
    where is_at_index
    union all
    select
        parts.analysis,
        parts.outcome,
        statuses.patient_key,
        0 as days,
        'event' as exclusion
    from {{ ref('int_baseline') }} as statuses
    inner join {{ select_outcome_parts() }} as parts on statuses.dataset = parts.dataset
    inner join {{ ref('int_outcome_plans') }} as plans on parts.dataset = plans.dataset and parts.part = plans.outcome
    anti join {{ source('raw', 'prediction_times') }} as times on parts.analysis = times.analysis
    where
        statuses.variable = 'who_score' and statuses.days <= 0 and plans.form = 'window' and plans.at_least < 10
        and coalesce(statuses.value, statuses.low) >= plans.at_least
    union all
    select
        cuts.analysis,
        cuts.outcome,
        cuts.patient_key,
        cuts.cut_days as days,
        'late_value' as exclusion
    from cuts
    inner join {{ ref('int_omics_samples') }} as samples on cuts.patient_key = samples.patient_key
    inner join used_panels
        on
            cuts.analysis = used_panels.analysis and samples.assay = used_panels.assay
            and coalesce(samples.panel = used_panels.panel, true)
    where samples.is_baseline and not {{ precedes_cut('samples', 'cuts', 'samples.days is not null') }}
    union all
    -- A count, a sum or the absence of a code in a window that was cut short would show that it was.
    select
        cuts.analysis,
        cuts.outcome,
        cuts.patient_key,
        cuts.cut_days as days,
        'late_value' as exclusion
    from cuts
    inner join {{ select_analysis_variables() }} as variables on cuts.analysis = variables.analysis
    inner join {{ source('raw', 'feature_definitions') }} as used
        on cuts.dataset = used.dataset and variables.variable = used.feature
    inner join {{ source('raw', 'feature_definitions') }} as totals
        on used.dataset = totals.dataset and list_contains(used.dependencies, totals.feature)
    where
        (totals.kind = 'codes' or totals.aggregate in ('count', 'sum')) and totals.scope is distinct from 'prior_stays'
        and coalesce(totals.end_seconds > 0 and round(cuts.cut_days * 86400) <= totals.end_seconds, true)
    {% for analysis, variables in get_variables_to_compare() | groupby('analysis') %}
        union all
        select
            cuts.analysis,
            cuts.outcome,
            cuts.patient_key,
            cuts.cut_days as days,
            'late_value' as exclusion
        from cuts
        inner join {{ ref('int_patient_values') }} as whole on cuts.patient_key = whole.patient_key
        inner join {{ ref('int_patient_values') }} as cut on cuts.point_key = cut.patient_key
        where cuts.analysis = {{ quote_literal(analysis) }} and list_bool_or([
            {% for each in variables %}
                {% set name, key = quote_identifier(each['variable']), quote_literal(each['variable']) %}
                cut.{{ name }} is null and cut.ranges[{{ key }}] is null
                and (whole.{{ name }} is not null or whole.ranges[{{ key }}] is not null),
            {% endfor %}
        ])
    {% endfor %}
),

earliest_cuts as (
    select
        analysis,
        patient_key,
        first(cuts.point_key order by cuts.cut_day, cuts.cut_instant nulls first, cuts.cut_days) as point_key
    from cuts
    anti join baseline_exclusions using (analysis, outcome, patient_key)
    where cuts.point_key is not null
    group by all
),

excluded_baselines as (
    select
        analysis,
        patient_key,
        outcome,
        min(exclusion) as exclusion,
        min(days) as days
    from baseline_exclusions
    group by all
),

baselines as (
    select
        analysis,
        patient_key,
        patients.dataset,
        coalesce(earliest_cuts.point_key, patient_key) as point_key,
        excluded_baselines.outcome,
        excluded_baselines.exclusion,
        excluded_baselines.days
    from earliest_cuts
    full join excluded_baselines using (analysis, patient_key)
    inner join {{ ref('stg_patients') }} as patients using (patient_key)
),

declared_points as (  -- noqa: ST03
    select
        times.analysis,
        times.dataset,
        times.patient_key,
        points.point_key,
        points.hours,
        outcomes.outcome,
        case
            when known.exclusion = 'event' then known.exclusion
            when
                (times.is_interval or known.exclusion = 'competing')
                and {{ compute_days_from_point('stays.discharge_days', 'stays.discharge_instant', 'points') }} <= 0
                then 'discharged'
            else known.exclusion
        end as exclusion
    from {{ select_scheduled_times() }} as times
    inner join {{ ref('int_points') }} as points
        on times.patient_key = points.patient_key and times.hours = points.hours
    inner join {{ ref('int_stays') }} as stays on times.patient_key = stays.patient_key
    left join outcomes on times.analysis = outcomes.analysis and times.dataset = outcomes.dataset
    left join {{ ref('int_point_outcomes') }} as known
        on points.point_key = known.patient_key and outcomes.outcome = known.outcome
),

points as (
    select
        *,
        null::double as hours
    from baselines
    {% if has_raw_rows('prediction_times') %}
        union all by name
        select * from declared_points
    {% endif %}
)

select
    points.analysis,
    points.patient_key,
    points.point_key,
    points.hours,
    list({ 'outcome': points.outcome, 'exclusion': points.exclusion, 'days': points.days } order by points.outcome)
    filter (where points.exclusion is not null and outcomes.outcome is not null) as exclusions,
    case when len(exclusions) = max(outcomes.n_outcomes) then min(points.exclusion) end as exclusion
from points
left join outcomes
    on points.analysis = outcomes.analysis and points.dataset = outcomes.dataset and points.outcome = outcomes.outcome
group by points.analysis, points.patient_key, points.point_key, points.hours

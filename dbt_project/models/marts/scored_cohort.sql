-- The columns depend on the study, so the joins look unused to a linter.
-- noqa: disable=ST11
-- depends_on: {{ ref('int_feature_values') }}
{% set listing = ref('scored_cohort_columns') %}
{% set columns = fetch_rows('select * from ' ~ listing ~ ' order by position', [listing]) %}
{% set steps = {
    'outcome': 'outcomes', 'score': 'scores', 'risk': 'scores',
    'benefit_index': 'benefits', 'benefit_group': 'benefits', 'two_way_group': 'benefits'
} %}

with exclusions as (
    {{ analysis_result('excluded_patients') }}
),

members as (
    select
        eligibility.*,
        exclusions.patient_key is null as is_analysed
    from {{ ref('int_eligibility') }} as eligibility
    left join exclusions
        on
            eligibility.analysis = exclusions.analysis and eligibility.cohort = exclusions.cohort
            and eligibility.row_key = exclusions.patient_key
    where eligibility.failed_step is null
),

cohorts as (
    select
        patient_key,
        {% for each in columns if each['kind'] in ('cohort', 'eligibility') %}
            bool_or(
                analysis = {{ quote_literal(each['analysis']) }} and cohort = {{ quote_literal(each['name']) }}
                and {{ 'is_analysed' if each['kind'] == 'cohort' else 'true' }}
            ) as column_{{ each['position'] }},
        {% endfor %}
        count(*) as n_rows
    from members
    group by patient_key
),

outcomes as (
    select
        dataset,
        patient_id,
        {% for each in columns if each['kind'] == 'outcome' %}
            min(case when outcome = {{ quote_literal(each['name']) }} then value end) as column_{{ each['position'] }},
        {% endfor %}
        count(*) as n_rows
    from {{ ref('outcomes') }}
    group by dataset, patient_id
),

-- With no analysis where the score is the library's own, as `scored_cohort_columns` has it.
predictions as (
    select predictions.* replace (fitted.analysis as analysis)
    from {{ ref('int_predictions') }} as predictions
    left join {{ ref('int_fitted_models') }} as fitted
        on predictions.analysis = fitted.analysis and predictions.model = fitted.model
    -- A single predictor may have a model's name.
    where fitted.model is not null or (predictions.analysis, predictions.model) in (
        select (listed.analysis, listed.model) from {{ source('raw', 'analysis_models') }} as listed
    )
),

{% for step, relation, key in (
    ('scores', 'predictions', 'patient_key'), ('benefits', ref('benefit_scores'), 'dataset, patient_id')
) %}
    {{ step }} as (
        select
            {{ key }},
            {% for each in columns if steps.get(each['kind']) == step %}
                min(case
                    when
                        model = {{ quote_literal(each['name']) }}
                        and analysis {{ '= ' ~ quote_literal(each['analysis']) if each['analysis'] else 'is null' }}
                        then {{ each['kind'] }}
                end) as column_{{ each['position'] }},
            {% endfor %}
            count(*) as n_rows
        from {{ relation }}
        group by {{ key }}
    ),
{% endfor %}

patients as (
    select * from {{ join_named_features(ref('int_patient_values')) }}
    semi join {{ ref('stg_patients') }} using (patient_key)
)

select
    patients.dataset,
    patients.patient_id,
    patients.person_id,
    patients.index_at,
    patients.site,
    patients.trial,
    patients.arm,
    patients.enrollment_quarter,
    {% for each in columns %}
        {% if each['kind'] == 'variable' %}
            patients.{{ quote_identifier(each['name']) }}
        {% elif each['kind'] in ('range_low', 'range_high') %}
            nullif(
                patients.ranges[{{ quote_literal(each['name']) }}][{{ 1 if each['kind'] == 'range_low' else 2 }}],
                '{{ '-' if each['kind'] == 'range_low' }}infinity'::double
            )
        {% elif each['kind'] in ('cohort', 'eligibility') %}
            coalesce(cohorts.column_{{ each['position'] }}, false)
        {% else %}
            {{ steps[each['kind']] }}.column_{{ each['position'] }}
        {% endif %}
        as {{ quote_identifier(each['column_name']) }},
    {% endfor %}
    datasets.is_synthetic
from patients
inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
left join cohorts on patients.patient_key = cohorts.patient_key
left join outcomes on patients.dataset = outcomes.dataset and patients.patient_id = outcomes.patient_id
left join scores on patients.patient_key = scores.patient_key
left join benefits on patients.dataset = benefits.dataset and patients.patient_id = benefits.patient_id

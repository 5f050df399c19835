-- Stops the build where an analysis would give a wrong number: its outcome is among its predictors, a treatment is
-- recorded only for the treated, or its prediction windows are censored at a live discharge.
-- depends_on: {{ ref('chk_outcomes') }}
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}
{% set doses = ('dopamine', 'dobutamine', 'epinephrine', 'norepinephrine') %}
{% set tolerated_share = 0.05 %}
{% set min_flag_count = 10 %}

with predictors as (
    select * from {{ select_analysis_variables() }}
    where is_predictor
),

fields as (
    select * from {{ ref('stg_fields') }}
    where role = 'variable'
),

shared_columns as materialized (
    select distinct
        predictors.analysis,
        parts.outcome,
        predictors.variable,
        own.field_id,
        other.field_id as other_field_id,
        other.file_id,
        other.origin_index,
        other.origin_column,
        other.file_name,
        other.source_column
    from predictors
    inner join {{ select_outcome_parts() }} as parts on predictors.analysis = parts.analysis
    semi join {{ ref('int_analysis_outcomes') }} as used
        on parts.analysis = used.analysis and parts.outcome = used.outcome and used.is_required
    inner join {{ ref('int_outcome_plans') }} as plans on parts.dataset = plans.dataset and parts.part = plans.outcome
    inner join fields as own on plans.dataset = own.dataset and plans.variable = own.name
    inner join fields as other
        on
            own.dataset = other.dataset and predictors.variable = other.name and own.file_name = other.file_name
            and own.sheet is not distinct from other.sheet and own.source_column = other.source_column
),

-- Other rows of the same column, such as an earlier day's, are no leak.
leaks as (
    select
        shared_columns.*,
        min(own.source_row) as source_row
    from shared_columns
    inner join {{ source('raw', 'cells') }} as own on shared_columns.field_id = own.field_id
    semi join {{ source('raw', 'cells') }} as other
        on
            shared_columns.other_field_id = other.field_id and own.source_row = other.source_row
            and own.patient_id = other.patient_id
    group by all
),

-- The doses, and the yes/no inputs that would be imputed, of which a dataset has no record of 0 or no.
suspects as materialized (
    select
        analyses.analysis,
        analyses.dataset,
        inputs.variable,
        variables.type
    from {{ source('raw', 'analyses') }} as analyses
    inner join predictors as inputs on analyses.analysis = inputs.analysis
    inner join {{ ref('stg_variables') }} as variables on inputs.variable = variables.variable
    semi join fields on analyses.dataset = fields.dataset and inputs.variable = fields.name
    where
        inputs.variable in {{ doses }}
        or (
            variables.type = 'boolean' and (inputs.analysis, inputs.variable) in (
                select (models.analysis, unnest(models.required_inputs)) from {{ ref('int_analysis_models') }} as models
            )
        )
),

one_sided as materialized (
    select suspects.*
    from suspects
    inner join fields
        on
            suspects.dataset = fields.dataset
            and fields.name in (suspects.variable, if(suspects.type = 'number', 'on_vasopressors', null))
    inner join {{ ref('stg_readings') }} as readings on fields.field_id = readings.field_id
    group by all
    having
        min(coalesce(readings.value, readings.low)) > 0
        and (suspects.type = 'number' or count(readings.value) >= {{ min_flag_count }})
),

unrecorded as (
    select
        one_sided.*,
        count(distinct members.patient_key) as n_patients,
        count(distinct members.patient_key) filter (where known.patient_key is null) as n_missing
    from one_sided
    inner join {{ ref('int_eligibility') }} as members
        on one_sided.analysis = members.analysis and members.cohort = 'main' and members.failed_step is null
    left join {{ ref('int_baseline_values') }} as known
        on members.point_key = known.patient_key and one_sided.variable = known.variable
    group by all
    having n_missing > {{ tolerated_share }} * n_patients and n_missing < n_patients
),

-- As int_outcome_coverage asks of a window from the index time.
discharges as (
    select
        members.analysis,
        stays.dataset,
        outcomes.outcome,
        count(distinct members.patient_key) filter (where outcomes.is_lost_at_discharge) as n_censored,
        count(distinct members.patient_key) filter (where stays.is_lost_at_discharge)
        > count(distinct members.patient_key) filter (where stays.is_discharged) / 2 as ends_at_discharge
    from {{ ref('int_point_outcomes') }} as outcomes
    inner join {{ ref('int_eligibility') }} as members on outcomes.patient_key = members.point_key
    inner join {{ ref('int_stays') }} as stays on members.patient_key = stays.patient_key
    semi join {{ ref('int_analysis_outcomes') }} as used
        on members.analysis = used.analysis and outcomes.outcome = used.outcome
    semi join {{ source('raw', 'datasets') }} as datasets
        on stays.dataset = datasets.dataset and datasets.after_follow_up is null
    where members.failed_step is null and outcomes.exclusion is null
    group by all
)

select
    printf(
        'The analysis %s predicts the outcome %s from %s, but both are read from %s. Remove that '
        || 'predictor, or map the two from different rows with only_rows.',
        analysis, outcome, variable, {{ format_cell_location('leaks.source_row', 'leaks') }}
    ) as message
from leaks

union all

select
    printf(
        'The dataset ''%s'' has no record of %s for %d of the %d patients of the analysis %s, and none of its '
        || 'records is %s. If no record means %s, add default_values: {' || '%s: %s} to the dataset. If those values '
        || 'are unknown, add "%s is not null" to the analysis''s eligibility.',
        dataset, variable, n_missing, n_patients, analysis, if(type = 'number', '0', 'no'),
        if(type = 'number', 'not given', 'no'), variable, if(type = 'number', '0', 'false'), variable
    ) as message
from unrecorded

union all

select
    printf(
        'The dataset ''%s'' cannot give %s at the prediction times of the analysis %s: follow-up ends at a live '
        || 'discharge, inside a window, for %d patients. Add after_follow_up: event_free to the dataset if they stayed '
        || 'well, or after_follow_up: censored if they were lost; or add in_hospital: true to the outcome.',
        dataset, string_agg(outcome, ', ' order by outcome), analysis, max(n_censored)
    ) as message
from discharges
where ends_at_discharge and n_censored > 0
group by dataset, analysis

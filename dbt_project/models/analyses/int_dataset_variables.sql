-- One row per dataset and variable or named feature, with how many patients have a baseline value. Where none has,
-- as for a test that is first done on the third day, it counts the prediction points that have one.
-- depends_on: {{ ref('int_patient_values') }}
{% set counts_points = has_raw_rows('prediction_times') or has_raw_rows('feature_definitions') %}

-- The linter cannot compute the indentation of a loop that it does not enter.
-- noqa: disable=LT02
with baseline_counts as (
    select
        dataset,
        variable,
        count(*) as n_patients,
        count(*) filter (where field_id is null) as n_derived,
        count(low) as n_ranges
    from {{ ref('int_baseline') }}
    group by all
),

{% if counts_points %}
    point_counts as (
        unpivot (
            select
                {% for each in get_variables() %}
                    count({{ render_column(each) }}) as {{ quote_identifier(each['variable']) }},
                {% endfor %}
                dataset as _dataset
            from {{ ref('int_patient_values') }}
            group by _dataset
        )
        on columns(* exclude (_dataset)) into name variable value n_values
    ),

    range_counts as (
        select
            dataset as _dataset,
            variable,
            count(*) as n_ranges
        from (
            select
                dataset,
                unnest(map_keys(ranges)) as variable
            from {{ ref('int_patient_values') }}
        )
        group by all
    ),
{% endif %}

counts as (
    {% if counts_points %}
        select
            point_counts._dataset as dataset,
            point_counts.variable,
            coalesce(range_counts.n_ranges, 0) as n_ranges,
            coalesce(baseline_counts.n_patients, point_counts.n_values + coalesce(range_counts.n_ranges, 0))
                as n_patients,
            coalesce(baseline_counts.n_derived, if(variables.is_mapped, 0, point_counts.n_values)) as n_derived,
            coalesce(baseline_counts.n_ranges, 0) as n_baseline_ranges,
            baseline_counts.variable is null as lacks_baseline
        from point_counts
        inner join {{ ref('stg_variables') }} as variables on point_counts.variable = variables.variable
        left join range_counts
            on point_counts._dataset = range_counts._dataset and point_counts.variable = range_counts.variable
        left join baseline_counts
            on point_counts._dataset = baseline_counts.dataset and point_counts.variable = baseline_counts.variable
    {% else %}
        select
            *,
            n_ranges as n_baseline_ranges,
            false as lacks_baseline
        from baseline_counts
    {% endif %}
)

select
    datasets.dataset,
    variables.*,
    coalesce(counts.n_patients, 0) as n_patients,
    coalesce(counts.n_derived, 0) as n_derived,
    coalesce(counts.n_ranges, 0) as n_ranges,
    counts.n_baseline_ranges,
    counts.lacks_baseline
from {{ source('raw', 'datasets') }} as datasets
cross join {{ ref('stg_variables') }} as variables
left join counts on datasets.dataset = counts.dataset and variables.variable = counts.variable
where variables.is_stored_only is not true

union all by name

select
    datasets.dataset,
    features.variable,
    'number' as type,
    min(samples.unit) as unit,
    count(samples.value) as n_patients,
    0 as n_derived,
    0 as n_ranges
from {{ source('raw', 'datasets') }} as datasets
cross join {{ source('raw', 'named_features') }} as features
left join {{ ref('int_feature_values') }} as samples
    on datasets.dataset = samples.dataset and features.variable = samples.variable and samples.is_baseline
group by datasets.dataset, features.variable

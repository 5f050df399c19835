-- One row per analysis, library model or single predictor, set and eligible patient. Set 0 is the observed data.
-- It carries the patients' ids: to join them later, DuckDB would hold every score in memory.
-- depends_on: {{ ref('int_range_ranks') }}

with patients as not materialized (  -- noqa: ST03
    select * from {{ ref('int_cohort_values') }}
    union all by name
    select * from {{ ref('int_imputed_values') }}
)

{{ score_patients(ref('int_analysis_models'), 'patients', 'reason is null') }}

{% for analysis, predictors in get_single_predictors() | groupby('analysis') %}
    union all by name
    select
        predictors.* exclude (value, bounds, is_baseline),
        coalesce(predictors.value, ranks.stand_in) as score,
        case
            when score is not null then null
            when predictors.bounds is null then 'missing: ' || predictors.model
            else 'known only as a range: ' || predictors.model
        end as reason
    from (
        select
            analysis,
            cohort,
            imputation,
            patient_key,
            dataset,
            case when imputation = 0 then patient_id end as patient_id,
            analysis not in (select times.analysis from {{ source('raw', 'prediction_times') }} as times)
                as is_baseline,
            _model as model,
            _value as value,
            ranges[_model] as bounds
        from (
            select
                *,
                unnest([{% for each in predictors %}{{ quote_literal(each['variable']) }}, {% endfor %}]) as _model,
                unnest([{% for each in predictors %}{{ quote_identifier(each['variable']) }}::double, {% endfor %}])
                    as _value
            from patients
            where analysis = {{ quote_literal(analysis) }}
        )
    ) as predictors
    left join {{ ref('int_range_ranks') }} as ranks
        on
            predictors.dataset = ranks.dataset and predictors.model = ranks.variable
            and predictors.is_baseline = ranks.is_baseline
            and predictors.bounds[1] = ranks.low and predictors.bounds[2] = ranks.high
{% endfor %}

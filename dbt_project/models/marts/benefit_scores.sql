-- Pairs each index's score with its fallback's. The model's compiled SQL chooses between them and assigns the groups.

with predictions as not materialized (
    select * from {{ ref('int_predictions') }}
),

benefits as (
    select
        analysis,
        model,
        dataset,
        patient_id,
        reason,
        null::varchar as fallback,
        null::struct(
            benefit_index double, odds_ratio double, benefit_group varchar, two_groups varchar, is_fallback boolean
        ) as benefit
    from predictions
    where false
    {% for index in get_benefit_indices(ref('int_analysis_models'), ref('int_fitted_models')) %}
        union all by name
        select
            * exclude (score, "fallback score"),
            {{ index['benefit_sql'] }} as benefit
        from (
            select
                own.analysis,
                own.model,
                own.dataset,
                own.patient_id,
                own.reason,
                own.score,
                other.model as fallback,
                other.score as "fallback score"
            from predictions as own
            left join predictions as other
                on
                    own.analysis = other.analysis and own.patient_key = other.patient_key
                    and other.model = {{ quote_literal(index['fallback'] or '') }}
            where own.analysis = {{ quote_literal(index['analysis']) }} and own.model = {{ quote_literal(index['model']) }}
        )
    {% endfor %}
)

select
    benefits.analysis,
    benefits.model,
    benefits.dataset,
    benefits.patient_id,
    benefits.benefit.benefit_index,
    benefits.benefit.odds_ratio,
    benefits.benefit.benefit_group,
    benefits.benefit.two_groups as two_way_group,
    case
        when benefits.benefit.is_fallback then benefits.fallback
        when benefits.benefit.benefit_index is not null then benefits.model
    end as scored_by,
    benefits.reason,
    analyses.is_synthetic
from benefits
inner join {{ ref('int_analyses') }} as analyses on benefits.analysis = analyses.analysis

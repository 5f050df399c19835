{#
    Scores `patients` with each model's compiled SQL. `models` has the columns of a compiled model and `analysis`;
    `patients` has analysis, cohort, imputation, patient_key, dataset, patient_id and a column per variable.
#}
{% macro score_patients(models, patients, condition='true') %}
    {% for model in get_models_to_score(models, condition) %}
        select
            analysis,
            cohort,
            {{ quote_literal(model['model']) }} as model,
            imputation,
            patient_key,
            dataset,
            case when imputation = 0 then patient_id end as patient_id,
            score,
            {{ model['risk_sql'] }} as risk,
            {{ model['uncorrected_risk_sql'] }} as uncorrected_risk,
            case when score is null and imputation = 0 then {{ model['reason_sql'] }} end as reason,
            case when score is not null and imputation = 0 then {{ model['components_sql'] }} end as components,
            {{ model['bases_sql'] if model['needs_bases'] else 'null' }} as bases
        from (
            select *, {{ model['score_sql'] }} as score
            from {{ patients }}
            where analysis in ({{ model['analyses'] }})
        )
        union all
    {% endfor %}
    select
        null::varchar as analysis,
        null::varchar as cohort,
        null::varchar as model,
        null::integer as imputation,
        null::integer as patient_key,
        null::varchar as dataset,
        null::varchar as patient_id,
        null::double as score,
        null::double as risk,
        null::double as uncorrected_risk,
        null::varchar as reason,
        null::double[] as components,
        null::double[] as bases
    where false
{% endmacro %}

{# One row for each distinct model, with the analyses that use it. #}
{% macro get_models_to_score(models, condition) %}
    {% set query %}
        select
            model, score_sql, risk_sql, uncorrected_risk_sql, reason_sql, components_sql, bases_sql,
            bool_or(needs_bases) as needs_bases,
            string_agg('''' || analysis || '''', ', ' order by analysis) as analyses
        from {{ models }}
        where {{ condition }}
        group by all
        order by all
    {% endset %}
    {{ return(fetch_rows(query, [models])) }}
{% endmacro %}

{# Each analysis's benefit indices. `benefit_sql` reads the columns "score" and "fallback score". #}
{% macro get_benefit_indices(listed, fitted) %}
    {% set query %}
        select distinct on (analysis, model) analysis, model, fallback, benefit_sql
        from (
            select analysis, model, fallback, benefit_sql, 1 as priority from {{ listed }}
            union all
            select analysis, model, fallback, benefit_sql, 2 as priority from {{ fitted }}
        )
        where benefit_sql is not null
        order by analysis, model, priority
    {% endset %}
    {{ return(fetch_rows(query, [listed, fitted])) }}
{% endmacro %}

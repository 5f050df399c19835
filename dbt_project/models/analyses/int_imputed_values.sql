-- One row per analysis, imputed set and patient, with derived values recomputed from the imputed ones.
-- These were drawn with the outcome's help: they serve the metrics, and never reach marts.predictions.
-- depends_on: {{ ref('int_patient_values') }}
{% set imputed = get_imputed_variables() %}
{% set ratios = {'spo2_fio2': 'spo2', 'pao2_fio2': 'arterial_po2'} %}
{# An expression keeps its observed value: `lactate is null` must not change when lactate is imputed. #}
{% set expressions = get_feature_definitions() | selectattr('kind', 'in', ('sql', 'bins'))
    | map(attribute='feature') | unique | list %}

-- The linter cannot compute the indentation of a Jinja `set` block.
-- noqa: disable=LT02
{% set completed %}
    (
        select
            imputations.analysis,
            'main' as cohort,
            imputations.imputation,
            measured.* replace (
                imputations.patient_key as patient_key,
                {% for variable in expressions %}
                    coalesce(observed."{{ variable }}"{{ ', imputations."' ~ variable ~ '"' if variable in imputed }})
                        as "{{ variable }}",
                {% endfor %}
                {% for variable in imputed if variable not in ratios and variable not in expressions %}
                    coalesce(measured."{{ variable }}", imputations."{{ variable }}") as "{{ variable }}",
                {% endfor %}
                {% for ratio, numerator in ratios.items() %}
                    coalesce(
                        measured.{{ ratio }},
                        {{ 'imputations.' ~ ratio ~ ',' if ratio in imputed }}
                        {{ 'imputations.' ~ numerator ~ ' / imputations.fio2,'
                            if numerator in imputed and 'fio2' in imputed }}
                        null
                    ) as {{ ratio }}{{ ',' if not loop.last }}
                {% endfor %}
            )
        from {{ ref('int_imputations') }} as imputations
        inner join {{ ref('int_eligibility') }} as members
            on imputations.analysis = members.analysis and members.cohort = 'main'
            and imputations.patient_key = members.row_key
        inner join {{ join_named_features(ref('int_measured_values')) }} as measured
            on members.point_key = measured.patient_key
        {% if expressions %}
            inner join {{ ref('int_patient_values') }} as observed on members.point_key = observed.patient_key
        {% endif %}
    )
{% endset %}

-- Only the models' inputs are stored: storing every column of every set would dominate the build time.
select
    analysis,
    cohort,
    imputation,
    patient_key,
    dataset,
    {% for variable in get_scored_variables() %}
        {{ quote_identifier(variable) }},
    {% endfor %}
    ranges
from ({{ add_computed_values(completed) }})

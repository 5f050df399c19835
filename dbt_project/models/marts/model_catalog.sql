-- A fitted model stores the definitions of the features that it reads, as its analysis's dataset has them.

with feature_uses as (
    select
        fitted.analysis,
        fitted.model,
        definitions.dataset,
        unnest(definitions.dependencies) as feature
    from {{ ref('int_fitted_models') }} as fitted
    inner join {{ source('raw', 'analyses') }} as analyses on fitted.analysis = analyses.analysis
    inner join {{ source('raw', 'feature_definitions') }} as definitions on analyses.dataset = definitions.dataset
    where list_contains(fitted.required_inputs || fitted.optional_inputs, definitions.feature)
),

stored_features as (
    select
        analysis,
        model,
        json_object('features', map_from_entries(list_sort(list(distinct row(feature, definition::json))))) as patch
    from feature_uses
    inner join {{ source('raw', 'feature_definitions') }} using (dataset, feature)
    group by all
),

models as (
    select
        *,
        case when is_from_workspace then 'workspace' else 'published' end as origin,
        is_fitted_to_synthetic as is_synthetic
    from {{ source('raw', 'models') }}
    union all by name
    select
        fitted.* replace (
            case
                when stored_features.patch is null then fitted.definition
                else json_merge_patch(fitted.definition, stored_features.patch)::varchar
            end as definition
        ),
        'fitted' as origin
    from {{ ref('int_fitted_models') }} as fitted
    left join stored_features on fitted.analysis = stored_features.analysis and fitted.model = stored_features.model
),

dictionary as (
    select map(list(variable), list(variables)) as entries from {{ ref('stg_variables') }} as variables  -- noqa: AL05
),

callable as (
    select
        models.*,
        dictionary.entries,
        models.required_inputs || models.optional_inputs as inputs,
        case
            when models.origin <> 'fitted' or count(*) over (partition by lower(models.model)) = 1 then models.model
            else models.analysis || '__' || models.model
        end as function_name,
        -- An analyst's own table has not been through the range checks, so the function repeats them.
        array_to_string(list_transform(
            list_filter(inputs, lambda name: dictionary.entries[name].lowest is not null),
            lambda name: printf(
                'when "%s" not between %.12g and %.12g then null ',
                name, dictionary.entries[name].lowest, dictionary.entries[name].highest
            )
        ), '') as guards
    from models
    cross join dictionary
)

select
    model,
    analysis,
    origin,
    version,
    title,
    citation,
    status,
    lacks,
    outcome,
    output,
    array_to_string(
        list_transform(inputs, lambda name: name || coalesce(' (' || entries[name].unit || ')', '')), ', '
    ) as inputs,
    notes,
    case when has_score then 'models.' || function_name end as score_function,
    case when has_risk then 'models.' || function_name || '_risk' end as risk_function,
    array_to_string(
        list_transform(required_inputs, lambda name: '"' || name || '"')
        || list_transform(optional_inputs, lambda name: '"' || name || '" := null'),
        ', '
    ) as function_parameters,
    {% for result in ('score', 'risk') %}
        case
            when guards <> '' then 'case ' || guards || 'else ' || plain_{{ result }}_sql || ' end'
            else plain_{{ result }}_sql
        end as {{ result }}_sql,
    {% endfor %}
    definition,
    is_synthetic
from callable

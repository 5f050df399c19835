{# Baseline characteristics of groups of patients. The query must already define these CTEs:
   patient_groups (group_id, reference_id, comparison_id, n_patients), members (group_id, patient_key), and
   baseline (patient_key, variable, value, label). `dictionary` is a relation with variable, type and unit.

   A number has the category `all`. If some know it only as a range, such as `<5`, that row is `exact values` and
   each range is a category beside it. The standardised difference is Austin's (Stat Med 2009;28:3083), level by level.

   Quartiles need their values in memory, so a large cohort takes its variables in several `passes`. #}
{% macro render_characteristics_ctes(dictionary, passes=1) %}
    observed as not materialized (
        select
            baseline.patient_key,
            baseline.variable,
            case
                when variables.type = 'boolean' then (baseline.value = 1)::varchar
                when baseline.value is null then coalesce(baseline.label, 'a range')
            end as category,
            case when variables.type = 'number' then baseline.value end as value
        from baseline
        inner join {{ dictionary }} as variables on baseline.variable = variables.variable
        where variables.type <> 'boolean' or baseline.value is not null
    ),

    summaries as materialized (
        {% for each in range(passes) %}
            select
                members.group_id,
                observed.variable,
                observed.category,
                count(*) as n,
                avg(observed.value) as mean,
                var_samp(observed.value) as variance,
                quantile_cont(observed.value, [0.25, 0.5, 0.75]) as quartiles
            from observed
            inner join members on observed.patient_key = members.patient_key
            {% if passes > 1 %} where hash(observed.variable) % {{ passes }} = {{ each }} {% endif %}
            group by all
            {{ 'union all' if not loop.last }}
        {% endfor %}
    ),

    known as (
        select group_id, variable, sum(n)::bigint as n_known from summaries group by all
    ),

    -- Each group has a row for every variable and category that any group of its comparison has.
    levels as (
        select distinct
            patient_groups.comparison_id,
            summaries.variable,
            variables.unit,
            case when variables.type = 'boolean' then 'true' else summaries.category end as category
        from summaries
        inner join patient_groups on summaries.group_id = patient_groups.group_id
        inner join {{ dictionary }} as variables on summaries.variable = variables.variable
    ),

    cells as materialized (
        select
            patient_groups.group_id,
            patient_groups.reference_id,
            levels.variable,
            levels.category,
            levels.unit,
            patient_groups.n_patients,
            coalesce(case when levels.category is null then summaries.n else known.n_known end, 0) as n_available,
            case when levels.category is not null then coalesce(summaries.n, 0) end as n_in_category,
            n_in_category / nullif(n_available, 0) as proportion,
            summaries.mean,
            summaries.variance,
            summaries.quartiles,
            coalesce(summaries.mean, proportion) as centre,
            coalesce(summaries.variance, proportion * (1 - proportion)) as spread,
            count(levels.category) over (partition by patient_groups.group_id, levels.variable) > 0 as has_ranges
        from patient_groups
        inner join levels on patient_groups.comparison_id = levels.comparison_id
        left join known on patient_groups.group_id = known.group_id and levels.variable = known.variable
        left join summaries
            on patient_groups.group_id = summaries.group_id and levels.variable = summaries.variable
                and levels.category is not distinct from summaries.category
    ),

    characteristics as (
        select
            own.group_id,
            own.variable as characteristic,
            coalesce(own.category, case when own.has_ranges then 'exact values' else 'all' end) as category,
            own.unit,
            own.n_patients,
            own.n_available,
            own.n_in_category,
            own.proportion,
            own.mean,
            sqrt(own.variance) as std_dev,
            own.quartiles[2] as median_value,
            own.quartiles[1] as lower_quartile,
            own.quartiles[3] as upper_quartile,
            (own.centre - other.centre) / nullif(sqrt((own.spread + other.spread) / 2), 0) as standardised_difference,
            case
                when own.n_available = 0 then 'nobody in the group has such a value'
                when other.n_available = 0 then 'nobody in the reference group has such a value'
                when other.group_id is not null and standardised_difference is null
                    then 'too few values, or none that vary, for a standardised difference'
            end as reason
        from cells as own
        left join cells as other
            on own.reference_id = other.group_id and own.group_id <> other.group_id and own.variable = other.variable
                and own.category is not distinct from other.category
    )
{% endmacro %}

{# The published function `marts.characteristics_by`: the same table, for an analyst's own groups. #}
{% macro render_characteristics_function() %}
    with assigned as materialized (
        select distinct
            patients.dataset,
            patients.patient_id,
            patients.is_synthetic,
            coalesce(given.patient_group::varchar, '(missing)') as patient_group
        from (select * from query_table(group_table)) as given
        inner join core.patients as patients
            on given.dataset = patients.dataset and given.patient_id::varchar = patients.patient_id
    ),

    sizes as (
        select patient_group as group_id, count(*) as n_patients, bool_or(is_synthetic) as is_synthetic
        from assigned
        group by all
    ),

    patient_groups as (
        select
            *,
            1 as comparison_id,
            case
                when reference is null
                    then first(group_id) over (order by group_id = '(missing)', try_cast(group_id as double), group_id)
                when bool_or(group_id = reference::varchar) over () then reference::varchar
                else error('There is no group named ' || reference::varchar)
            end as reference_id
        from sizes
    ),

    members as (
        select patient_group as group_id, dataset || ' ' || patient_id as patient_key from assigned
    ),

    baseline as (
        select dataset || ' ' || patient_id as patient_key, variable, value, label from core.baseline
    ),

    {{ wardhouse.render_characteristics_ctes('core.dictionary') }}

    select
        characteristics.group_id as patient_group,
        patient_groups.reference_id as reference_group,
        characteristics.* exclude (group_id),
        bool_or(patient_groups.is_synthetic) over () as is_synthetic
    from characteristics
    inner join patient_groups on characteristics.group_id = patient_groups.group_id
    order by characteristic, category, patient_group
{% endmacro %}

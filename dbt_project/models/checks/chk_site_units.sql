-- Sites, trials or files whose values are one of the variable's unit conversions away from the others'.
-- Each is compared with the central one, either of which may be in the other unit. All is on the logarithmic scale,
-- where a change of unit moves the median and keeps the spread. docs/definitions.md explains the limits.
{{ config(materialized='view') }}
{% set min_patients = 5 %}
{% set between_site_spread = 0.35 %}
{% set z_per_log_group = 0.25 %}
{% set z_per_inverse_count = 15 %}
{% set large_conversion = 4 %}
{% set min_z_score = {'large': 3.3, 'small': 5.2} %}
{% set max_remaining_share = 0.3 %}
{% set max_spread_ratio = 1.5 %}
{% set median_variance = 1.57 %}
{% set log_iqr_variance = 1.36 %}

with ordered as (
    select
        *,
        count(*) over comparison as n_groups,
        sum(n_patients) over comparison as n_total,
        sum(n_patients * {{ estimate_log_std_dev('quartiles') }}) over comparison / n_total as spread,
        sum(n_patients) over (comparison order by quartiles[2], group_name) as n_cumulative
    from {{ ref('int_site_distributions') }}
    where n_patients >= {{ min_patients }}
    window comparison as (partition by dataset, variable, grouped_by)
),

pairs as (
    select
        own.dataset,
        own.variable,
        own.grouped_by,
        own.n_groups,
        own.spread,
        unnest([own, central]) as suspect,
        unnest([central, own]) as reference,
        1 / own.n_patients + 1 / central.n_patients as inverse_count
    from ordered as own
    inner join ordered as central
        on
            own.dataset = central.dataset and own.variable = central.variable and own.grouped_by = central.grouped_by
            and own.group_name <> central.group_name
    where
        2 * central.n_cumulative >= central.n_total
        and 2 * (central.n_cumulative - central.n_patients) < central.n_total
),

conversions as (
    select
        variable,
        unit,
        1 as factor,
        0 as shift,
        false as is_other_unit
    from {{ ref('stg_variables') }}
    union all
    select
        variable,
        unit,
        factor,
        shift,
        true as is_other_unit
    from {{ ref('units') }}
),

converted as (
    select
        pairs.*,
        declared.unit as declared_unit,
        other.unit as other_unit,
        other.is_other_unit,
        list_transform(
            pairs.suspect.quartiles, lambda x: (x - declared.shift) / declared.factor * other.factor + other.shift
        ) as quartiles,
        (pairs.suspect.quartiles[2] - declared.shift) / declared.factor as suspect_median,
        (pairs.reference.quartiles[2] - declared.shift) / declared.factor as reference_median
    from pairs
    inner join conversions as declared
        on
            pairs.variable = declared.variable
            and coalesce(pairs.suspect.unit = declared.unit, not declared.is_other_unit)
    inner join conversions as other on pairs.variable = other.variable and declared.factor <> other.factor
),

compared as (
    select
        *,
        abs(ln(suspect.quartiles[2] / reference.quartiles[2])) as distance,
        abs(ln(greatest(quartiles[2], 1e-300) / reference.quartiles[2])) as remaining_distance,
        abs(ln(greatest(quartiles[2], 1e-300) / suspect.quartiles[2])) as conversion_distance
    from converted
),

flagged as (
    select * from compared
    where
        distance / (spread * sqrt({{ between_site_spread }} ** 2 + {{ median_variance }} * inverse_count))
        > if(conversion_distance > ln({{ large_conversion }}), {{ min_z_score.large }}, {{ min_z_score.small }})
        + {{ z_per_log_group }} * ln(n_groups - 1) + {{ z_per_inverse_count }} / suspect.n_total
        and remaining_distance < {{ max_remaining_share }} * conversion_distance
        and abs(ln({{ estimate_log_std_dev('quartiles') }} / {{ estimate_log_std_dev('reference.quartiles') }}))
        < ln({{ max_spread_ratio }}) + 2 * sqrt({{ log_iqr_variance }} * inverse_count)
    qualify row_number() over (
        partition by dataset, variable
        order by
            grouped_by = 'file', grouped_by, remaining_distance, is_other_unit, length(other_unit), other_unit,
            suspect.group_name, reference.group_name
    ) = 1
),

-- The message also names each group whose median is nearer to the suspect's than to the reference's.
flagged_groups as (
    select
        flagged.*,
        list(ordered.group_name order by ordered.group_name) as group_names
    from flagged
    inner join ordered
        on
            flagged.dataset = ordered.dataset and flagged.variable = ordered.variable
            and flagged.grouped_by = ordered.grouped_by
    where abs(ln(ordered.quartiles[2] / flagged.suspect.quartiles[2])) < flagged.distance / 2
    group by all
)

select
    printf(
        'In the dataset ''%s'', %s has a median of %.3g in the %s ''%s'' and %.3g in ''%s'', as if the first '
        || 'were in %s and not %s. Under %s, add site_units: %s; or, if the patients truly differ so, the same '
        || 'with %s.',
        dataset, variable, suspect_median, grouped_by, suspect.group_name, reference_median, reference.group_name,
        other_unit, declared_unit, variable,
        '{' || array_to_string(
            list_transform(group_names, lambda name: to_json(name) || ': ' || to_json(other_unit)), ', '
        ) || '}',
        declared_unit
    ) as message
from flagged_groups

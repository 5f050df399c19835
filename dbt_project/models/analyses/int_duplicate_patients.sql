-- One row per patient on whom a model is evaluated, and their duplicate in another dataset that the model came from.
-- Equal ids alone show nothing, as independent cohorts are often numbered from 1. The baseline values that both
-- datasets record must agree at least `min_ratio` times as often as by chance, with a tail probability under 1e-6.
-- Each probability is a Chernoff bound, so its negative logarithm is compared with `min_evidence`.
{% set min_ratio = 5 %}
{% set min_evidence = '-ln(1e-6)' %}

with sources as (
    select
        analysis,
        dataset as source_dataset
    from {{ source('raw', 'analyses') }}
    union
    select
        analysis,
        source_dataset
    from {{ ref('int_model_sources') }}
),

pairs as (
    select distinct
        cohorts.dataset,
        sources.source_dataset,
        dense_rank() over (order by cohorts.dataset, sources.source_dataset) as pair_id
    from {{ source('raw', 'cohorts') }} as cohorts
    inner join sources on cohorts.analysis = sources.analysis and cohorts.dataset <> sources.source_dataset
),

patients as materialized (
    select
        pairs.pair_id,
        patients.dataset = pairs.source_dataset as is_source,
        patients.patient_key,
        patients.patient_id,
        datasets.has_patient_ids
    from pairs
    inner join {{ ref('stg_patients') }} as patients on patients.dataset in (pairs.dataset, pairs.source_dataset)
    inner join {{ source('raw', 'datasets') }} as datasets on patients.dataset = datasets.dataset
),

-- Single precision absorbs the rounding of a unit conversion.
shared_values as materialized (
    select
        patients.pair_id,
        patients.is_source,
        patients.patient_key,
        baseline.variable,
        hash(
            baseline.variable, baseline.value::float, baseline.low::float, baseline.high::float,
            case when coalesce(baseline.value, baseline.low) is null then baseline.label end
        ) as fingerprint
    from patients
    inner join {{ ref('int_settled_baseline') }} as baseline on patients.patient_key = baseline.patient_key
    qualify count(distinct patients.is_source) over (partition by patients.pair_id, baseline.variable) = 2
),

records as materialized (
    select
        pair_id,
        is_source,
        patient_key,
        bit_xor(hash(fingerprint)) as fingerprint
    from shared_values
    group by all
),

-- A fingerprint of each variable, and one of the whole record, whose variable name is empty.
fingerprints as (
    select * from shared_values
    union all by name
    select
        *,
        '' as variable
    from records
),

-- Without an id column, an id is a hash of the row. Equal ones are evidence only if the datasets have no others.
id_matches as materialized (
    select
        pair_id,
        max(patient_key) filter (where not is_source) as patient_key,
        max(patient_key) filter (where is_source) as source_patient_key
    from patients
    group by pair_id, patient_id
    qualify count(*) = 2 and (bool_and(has_patient_ids) or min(count(*)) over (partition by pair_id) = 2)
),

-- Files that are sorted alike agree by id beyond chance, but then they agree with the adjacent id too.
source_fingerprints as (
    select
        *,
        count(*) over (partition by pair_id, variable, fingerprint)
        / count(*) over (partition by pair_id, variable) as frequency,
        lead(fingerprint) over (partition by pair_id, variable order by patient_key) as adjacent_fingerprint
    from fingerprints
    where is_source
),

frequencies as (
    select distinct
        pair_id,
        variable,
        fingerprint,
        frequency
    from source_fingerprints
),

comparisons as materialized (
    select
        id_matches.*,
        own.variable,
        own.fingerprint = other.fingerprint as is_equal,
        own.fingerprint = other.adjacent_fingerprint as is_adjacent_equal,
        coalesce(frequencies.frequency, 0) as frequency
    from id_matches
    inner join fingerprints as own using (pair_id, patient_key)
    inner join source_fingerprints as other
        on
            id_matches.pair_id = other.pair_id and id_matches.source_patient_key = other.patient_key
            and own.variable = other.variable
    left join frequencies
        on
            own.pair_id = frequencies.pair_id and own.variable = frequencies.variable
            and own.fingerprint = frequencies.fingerprint
),

agreements as (
    select
        pair_id,
        variable,
        count(*) as n_compared,
        count(*) filter (where is_equal) as n_equal,
        greatest(sum(frequency), count(*) filter (where is_adjacent_equal)) as n_expected,
        case
            when n_equal > 0 and (n_equal >= {{ min_ratio }} * n_expected or n_equal = n_compared)
                then n_equal * ln(n_equal / n_expected) - n_equal + n_expected > {{ min_evidence }}
            else false
        end as is_significant
    from comparisons
    group by pair_id, variable
),

-- Where most discriminating variables agree for most ids, every equal id is one patient, even with a corrected value.
id_evidence as (
    select
        pair_id,
        bool_or(is_significant and variable = '') as has_equal_records,
        avg((is_significant and n_equal > n_compared / 2)::integer)
        filter (where variable <> '' and {{ min_ratio }} * n_expected <= n_compared) > 0.5 as has_common_ids
    from agreements
    group by pair_id
),

by_id as (
    select
        comparisons.pair_id,
        comparisons.patient_key,
        comparisons.source_patient_key
    from comparisons
    inner join id_evidence on comparisons.pair_id = id_evidence.pair_id
    where
        comparisons.variable = ''
        and (id_evidence.has_common_ids or (id_evidence.has_equal_records and comparisons.is_equal))
),

record_groups as materialized (
    select
        pair_id,
        list(patient_key order by patient_key) filter (where not is_source) as patient_keys,
        list(patient_key order by patient_key) filter (where is_source) as source_patient_keys,
        count(*) filter (where not is_source) as n_own,
        count(*) filter (where is_source) as n_source
    from records
    group by pair_id, fingerprint
),

-- Under other ids: a record that occurs exactly twice spans the datasets with probability `chance`, if independent.
record_evidence as (
    select
        pair_id,
        count(*) filter (where n_own = 1 and n_source = 1) as n_across,
        count(*) filter (where n_own + n_source = 2) - n_across as n_within,
        2 * sum(n_own) * sum(n_source) / (sum(n_own + n_source) * (sum(n_own + n_source) - 1)) as chance,
        n_across > count(*) filter (where n_own = 1) / 2 as is_mostly_duplicated,
        case
            when n_across * (1 - chance) > {{ min_ratio }} * n_within * chance
                then
                    n_across * ln(n_across / (n_across + n_within) / chance)
                    + n_within * ln(greatest(n_within, 1) / (n_across + n_within) / (1 - chance)) > {{ min_evidence }}
        end as is_significant
    from record_groups
    group by pair_id
),

by_record as (
    select
        record_groups.pair_id,
        unnest(record_groups.patient_keys) as patient_key,
        unnest(record_groups.source_patient_keys) as source_patient_key
    from record_groups
    inner join record_evidence on record_groups.pair_id = record_evidence.pair_id
    where
        record_evidence.is_significant
        and (record_evidence.is_mostly_duplicated or record_groups.n_own + record_groups.n_source = 2)
)

select
    patient_key,
    source_patient_key
from by_id
union
select
    patient_key,
    source_patient_key
from by_record
anti join by_id using (pair_id, patient_key)
where patient_key is not null and source_patient_key is not null

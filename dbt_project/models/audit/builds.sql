-- depends_on: {{ ref('chk_inputs') }}

with files as (
    select
        file_name,
        min(sha256) as sha256
    from (
        select * from {{ source('raw', 'files') }}
        union all by name
        select
            unnest(map_keys(part_checksums)) as file_name,
            unnest(map_values(part_checksums)) as sha256
        from {{ source('raw', 'files') }}
        union all by name
        select * from {{ source('history', 'other_inputs') }}
    )
    group by file_name
),

sizes as (
    select
        dataset,
        count(*) as n_patients
    from {{ ref('stg_patients') }}
    group by dataset
)

select
    '{{ invocation_id }}' as build_id,
    timezone('UTC', now()) as built_at,
    ingested_at,
    format_version,
    seed,
    study_file,
    (select json_group_object(file_name, sha256) from (select * from files order by file_name) as sorted)::varchar
        as input_checksums,
    package_versions,
    (select json_group_object(dataset, n_patients) from (select * from sizes order by dataset) as sorted)::varchar
        as patient_counts,
    (select bool_or(is_synthetic) from {{ source('raw', 'datasets') }}) as is_synthetic,
    true as is_current
from {{ source('raw', 'ingest') }}

union all by name

select
    * exclude (metrics),
    false as is_current
from {{ source('history', 'past_builds') }}
order by built_at desc

-- Stops the build where `site_units` names no site, trial or file, since a misspelt one would convert nothing.
-- It is apart from chk_inputs because a file of patients to be scored need not have every site.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}

with declared as (
    select distinct
        dataset,
        name as variable,
        unnest(map_keys(site_units)) as group_name
    from {{ ref('stg_fields') }}
),

known as (
    select
        dataset,
        unnest([site, trial]) as group_name
    from {{ ref('stg_patients') }}
    semi join declared using (dataset)
    union
    select
        dataset,
        file_name as group_name
    from {{ ref('stg_fields') }}
)

select
    printf(
        'The site_units of %s name ''%s'', which is no site, trial or file of the dataset ''%s''. Did you mean ''%s''?',
        declared.variable, declared.group_name, declared.dataset,
        arg_min(known.group_name, (levenshtein(lower(known.group_name), lower(declared.group_name)), known.group_name))
    ) as message
from declared
inner join known on declared.dataset = known.dataset
where known.group_name is not null
group by declared.dataset, declared.variable, declared.group_name
having not bool_or(known.group_name = declared.group_name)

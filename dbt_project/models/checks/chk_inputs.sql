-- Stops the build, with every problem in the files at once, before anything is computed from them.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}

select message from {{ ref('chk_patient_rows') }}
union all
select message from {{ ref('chk_readings') }}
union all
select message from {{ ref('chk_ambiguous_units') }}
union all
select message from {{ ref('chk_site_units') }}
union all
select message from {{ ref('chk_events') }}
union all
select message from {{ ref('chk_late_outcomes') }}

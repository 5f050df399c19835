-- Stops the build where a baseline value cannot be right. These checks need the baseline, so they follow chk_inputs.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}

select message from {{ ref('chk_repeats') }}
union all
select message from {{ ref('chk_derived_values') }}

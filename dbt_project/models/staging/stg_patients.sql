-- One row per patient. Repeated rows are merged; chk_patient_rows stops the build where they disagree.
-- patient_key follows the ids, so nothing that is ordered by it depends on the order of a file's rows.

with merged as materialized (
    select
        files.dataset,
        patient_rows.patient_id,
        {% for column in ('person_id', 'index_at', 'index_instant', 'follow_up_at', 'follow_up_instant',
            'follow_up_days', 'site', 'trial', 'arm') %}
            min(patient_rows.{{ column }}) as {{ column }},
        {% endfor %}
        count(*) as n_rows
    from {{ source('raw', 'patient_rows') }} as patient_rows
    inner join {{ source('raw', 'files') }} as files on patient_rows.file_id = files.file_id
    group by all
),

-- Names that differ only in case are one site, or one trial, under its most frequent spelling.
{% for column in ('site', 'trial') %}
    {{ column }}_names as (
        select
            dataset,
            {{ column }},
            first({{ column }})
                over (partition by dataset, lower({{ column }}) order by count(*) desc, {{ column }} asc) as name
        from merged
        group by dataset, {{ column }}
    ),
{% endfor %}

named as (
    select merged.* replace (site_names.name as site, trial_names.name as trial)
    from merged
    left join site_names on merged.dataset = site_names.dataset and merged.site = site_names.site
    left join trial_names on merged.dataset = trial_names.dataset and merged.trial = trial_names.trial
)

select
    row_number() over (order by dataset, patient_id)::integer as patient_key,
    dataset,
    patient_id,
    coalesce(person_id, patient_id) as person_id,
    index_at,
    index_instant,
    site,
    trial,
    arm,
    year(index_at) || '-Q' || quarter(index_at) as enrollment_quarter,
    {{ compute_elapsed_days('follow_up_at', 'follow_up_instant', 'follow_up_days') }} as follow_up_days,
    {{ compute_calendar_day('follow_up_at', 'follow_up_days') }} as follow_up_day,
    n_rows
from named

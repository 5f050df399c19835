{# Generated from the table declarations by `make tables`. #}
{{ analysis_result('fit_summaries') }}

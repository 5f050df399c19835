{# Generated from the table declarations by `make tables`. #}
{{ analysis_result('level_counts') }}

{# Generated from the table declarations by `make tables`. #}
{{ analysis_result('benefit_index_curves') }}

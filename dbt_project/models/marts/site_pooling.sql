{# Generated from the table declarations by `make tables`. #}
{{ analysis_result('site_pooling') }}

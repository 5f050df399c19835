-- One row per sample and feature that an analysis or a library model names, under that name.
-- depends_on: {{ ref('omics_features') }}

{{ select_feature_values(get_named_features()) }}

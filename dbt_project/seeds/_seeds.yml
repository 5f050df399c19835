seeds:
  - name: variables
    description: >
      The variable dictionary. `lowest` and `highest` bound what a living patient can have, in `unit`.
      `needs_unit` is true where a value in another unit could pass for one in this unit. `zero_is_placeholder` is
      true for a laboratory test whose result cannot be zero. `step` is the spacing of a variable that is counted, so
      that an age in (59, 74] is 60 to 74. `derived_from` lists what a missing value is computed from.
    config:
      column_types: {lowest: double, highest: double, step: double, needs_unit: boolean, zero_is_placeholder: boolean}
    data_tests:
      - grain: {arguments: {key: [variable]}}
  - name: units
    description: Other units in use. The value in the dictionary's unit is `factor` times the value, plus `shift`.
    config:
      column_types: {factor: double, shift: double}
    data_tests:
      - grain: {arguments: {key: [variable, unit]}}
  - name: variable_aliases
    description: Names that a study file may use for a dictionary variable, with what their units then mean.
  - name: spellings
    description: >
      The levels of each category, of booleans and of clinical events, and their usual spellings, in lower case with
      underscores for spaces. A spelling with no level means that the value is missing, or under `no_event`, that
      nothing happened.
    config:
      column_types: {spelling: varchar, level: varchar}
    data_tests:
      - grain: {arguments: {key: [vocabulary, spelling]}}
  - name: who_scales
    description: The WHO 0-10 levels that each level of another scale, or each kind of recorded support, covers.
    config:
      column_types: {level: varchar}
    data_tests:
      - grain: {arguments: {key: [scale, level]}}
  - name: standard_outcomes
    description: Outcomes that every study has by name. A study's own outcome of the same name replaces one.
    config:
      column_types: {within_days: double}
  - name: oxygen_devices
    description: Conventional FiO2 by device and flow in L/min, for when none was recorded.
    config:
      column_types: {flow_from: double, flow_below: double, fio2_base: double, fio2_per_litre: double}
  - name: ventilation_devices
    description: >
      Whether a device means mechanical ventilation, where that was not recorded. Non-invasive ventilation is absent,
      because studies differ on it.
  - name: level_ranks
    description: "The order of an ordered category's levels, by which `repeats: min` and `repeats: max` choose."
    data_tests:
      - grain: {arguments: {key: [variable, level]}}
  - name: ambiguous_units
    description: >
      Values that are possible in the dictionary's unit, but rare in it and usual in `unit`. The build stops if more
      than `tolerated_share` of a column that states no unit lies strictly between the bounds, and the column has at
      least `min_value_count` values.
    config:
      column_types: {value_above: double, value_below: double, tolerated_share: double}
    data_tests:
      - grain: {arguments: {key: [variable, unit]}}
  - name: bmi_categories
    description: The WHO classes of body mass index, with obesity classes 1 and 2 together.
    config:
      column_types: {bmi_from: double, bmi_below: double}
  - name: consciousness_levels
    description: The AVPU level that stands in for a Glasgow coma scale, where AVPU was not recorded.
  - name: egfr_equations
    description: The CKD-EPI creatinine equations (Levey 2009, Inker 2021), which hold for adults.
    config:
      column_types:
        constant: double
        creatinine_knot_mg_dl: double
        exponent_below: double
        exponent_above: double
        age_base: double
        sex_factor: double
        black_factor: double
  - name: eligibility_rules
    description: Conditions that an analysis can list by name under `eligibility`.

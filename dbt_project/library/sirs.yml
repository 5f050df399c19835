title: Systemic inflammatory response syndrome criteria, on the worst values of 24 hours
citation: Bone RC, et al. Crit Care Med 1992;20:864-874.
status: confirmed
notes: >-
  Two or more criteria define the syndrome. The consensus paper was not seen; mimic-code and several reprints agree.
  As in mimic-code, the criteria need not be met at one time. Where PaCO2 or band forms were not measured, the
  respiratory rate or the white cell count alone decides that criterion.
outcome: death_in_hospital
output: points
features:
  min_temperature_24h: {variable: temperature, aggregate: min, window_hours: [-24, 0]}
  max_temperature_24h: {variable: temperature, aggregate: max, window_hours: [-24, 0]}
  max_heart_rate_24h: {variable: heart_rate, aggregate: max, window_hours: [-24, 0]}
  max_respiratory_rate_24h: {variable: respiratory_rate, aggregate: max, window_hours: [-24, 0]}
  min_arterial_pco2_24h: {variable: arterial_pco2, aggregate: min, window_hours: [-24, 0]}
  min_white_cells_24h: {variable: white_cells, aggregate: min, window_hours: [-24, 0]}
  max_white_cells_24h: {variable: white_cells, aggregate: max, window_hours: [-24, 0]}
  max_band_percent_24h: {variable: band_percent, aggregate: max, window_hours: [-24, 0]}
inputs:
  min_temperature_24h: C
  max_temperature_24h: C
  max_heart_rate_24h: /min
  max_respiratory_rate_24h: /min
  min_arterial_pco2_24h:
    unit: mmHg
    cutoffs_in: {unit: kPa, step: 0.01, cutoffs: {32: 4.3}}
    if_missing: 40
    optional: true
  min_white_cells_24h: 10^9/L
  max_white_cells_24h: 10^9/L
  max_band_percent_24h: {unit: "%", if_missing: 0, optional: true}
terms:
  temperature: {when: {any: [min_temperature_24h < 36, max_temperature_24h > 38]}, coefficient: 1}
  heart_rate: {when: max_heart_rate_24h > 90, coefficient: 1}
  respiration: {when: {any: [max_respiratory_rate_24h > 20, min_arterial_pco2_24h < 32]}, coefficient: 1}
  white_cells:
    when: {any: [min_white_cells_24h < 4, max_white_cells_24h > 12, max_band_percent_24h > 10]}
    coefficient: 1
examples:
  - inputs: {min_temperature_24h: 36, max_temperature_24h: 38, max_heart_rate_24h: 90, max_respiratory_rate_24h: 20,
      min_arterial_pco2_24h: 32, min_white_cells_24h: 4, max_white_cells_24h: 12, max_band_percent_24h: 10}
    score: 0
  - inputs: {min_temperature_24h: 35.9, max_temperature_24h: 37, max_heart_rate_24h: 91, max_respiratory_rate_24h: 20,
      min_arterial_pco2_24h: 31, min_white_cells_24h: 8, max_white_cells_24h: 8, max_band_percent_24h: 11}
    score: 4
  - inputs: {min_temperature_24h: 37, max_temperature_24h: 38.1, max_heart_rate_24h: 80, max_respiratory_rate_24h: 21,
      min_white_cells_24h: 8, max_white_cells_24h: 12.1}
    score: 3

models:
  - name: int_site_distributions
    description: "One row per dataset, convertible variable and site, trial or file, with its quartiles."
  - name: chk_site_units
    description: One message per dataset and variable with a site that looks to be in another unit.
  - name: chk_site_names
    description: "Stops the build where `site_units` names no site, trial or file."

unit_tests:
  - name: a_site_is_a_conversion_away
    model: chk_site_units
    description: >
      Five patients are enough, and four are not. A fourfold difference is no conversion, a wide spread explains a
      tenfold one, and so does a distribution of another shape.
    given:
      - input: ref('int_site_distributions')
        format: csv
        rows: |
          dataset,variable,grouped_by,group_name,unit,n_patients,quartiles
          five,crp,site,A,mg/L,200,"[40, 50, 60]"
          five,crp,site,B,mg/L,5,"[4, 5, 6]"
          four,crp,site,A,mg/L,200,"[40, 50, 60]"
          four,crp,site,B,mg/L,4,"[4, 5, 6]"
          fourfold,crp,site,A,mg/L,200,"[40, 50, 60]"
          fourfold,crp,site,B,mg/L,99,"[10, 12.5, 15]"
          wide,crp,site,A,mg/L,200,"[10, 50, 250]"
          wide,crp,site,B,mg/L,99,"[1, 5, 25]"
          shape,crp,site,A,mg/L,200,"[40, 50, 60]"
          shape,crp,site,B,mg/L,99,"[3, 5, 8]"
      - {input: ref('stg_variables'), format: sql, rows: select * from staging.stg_variables}
      - {input: ref('units'), format: sql, rows: select * from seeds.units}
    expect:
      format: csv
      rows: |
        message
        "In the dataset 'five', crp has a median of 5 in the site 'B' and 50 in 'A', as if the first were in mg/dL and not mg/L. Under crp, add site_units: {""B"": ""mg/dL""}; or, if the patients truly differ so, the same with mg/L."

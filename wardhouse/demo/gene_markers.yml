datasets:
  # A synthetic qPCR study of the size that the Tang protocol plans: outpatients and inpatients, followed for 28 days.
  gene_markers:
    synthetic: true
    patients:
      file: gene_markers.csv
      id: Study ID
      site: Site
      follow_up_days: Last day
      variables:
        age: Age
        comorbidity_count: Comorbidities
        stage: {column: Stage, type: category}
        crp: {column: CRP (mg/L), unit: mg/L}
        ldh: LDH (U/L)
        lymphocytes: {column: Lymphocytes (10^9/L), unit: 10^9/L}
    events:
      - {file: gene_markers_events.csv, id: Study ID, day: Day, event: Event}
    omics:
      - file: gene_markers_cq.csv     # a row for each well; a gene becomes its log2 level against the reference gene
        assay: qpcr
        layout: cfx
        reference_genes: GAPDH
        samples: {file: gene_markers_samples.csv, sample: Sample, id: Study ID, day: Day}

outcomes:
  complication:
    event: [Viral pneumonia, Bacterial pneumonia, ARDS, Acute kidney injury, Pulmonary embolism]
    within_days: 28
  prolonged_shedding: {event: Prolonged shedding, within_days: 28}
  icu_28d: {event: ICU admission, within_days: 28}
  long_stay: {days_from: Admission, until: Discharge, more_than: 7, within_days: 28}
  # The protocol's composite, with death added so that an early death is not a good outcome.
  adverse_28d: {any_of: [complication, prolonged_shedding, icu_28d, long_stay, death_28d]}
  icu_days: {days_from: ICU admission, until: ICU discharge, within_days: 28}
  ventilator_free_days: {days_from: Intubation, until: Extubation, within_days: 28, free_days: true, among: icu_28d}

analyses:
  # Do these genes predict a poor course, and do they add to what is known at the bedside?
  # Every cut-off is INVENTED for the demo. None is published: state your own before you see the outcomes.
  gene_expression:
    kind: biomarker
    dataset: gene_markers
    outcome: adverse_28d
    secondary_outcomes: [death_in_hospital_28d, icu_days, ventilator_free_days]
    markers:
      IFI27: {direction: higher, cutoff: -3}
      CD177: {direction: higher, cutoff: -5.5}
    scores:
      # Wardhouse's own form. The published classifier's weights are unknown, and these directions are unconfirmed.
      six_gene: {higher: [DEFA4, BATF, HK3], lower: [TGFBI, LY86, HLA-DPB1], cutoff: -1}
    comparators:
      age: {direction: higher, cutoff: 65}
      crp: {direction: higher, cutoff: 50}
    predictors: [age, comorbidity_count, crp, ldh, lymphocytes]
    log_scale: [crp, ldh, lymphocytes]
    risk_threshold: 0.2
    bootstraps: 100                   # in full: 200
    repeated: {days: [0, 3, 5], stage: stage}
    sample_size: {sensitivity: 0.8, specificity: 0.8, event_rate: 0.2, width: 0.2}

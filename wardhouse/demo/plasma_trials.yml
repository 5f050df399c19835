datasets:
  # Eight synthetic trials, with the sizes of Park 2022: 2,369 patients, 2,287 of them with a blood group.
  plasma_trials:
    synthetic: true
    patients:
      file: plasma_trials.csv
      id: Patient
      index_time: Enrolled
      follow_up: complete
      trial: Trial
      arm: {column: Arm, codes: {Plasma: treated, Control: control}}
      variables:
        age: Age
        sex: Sex
        blood_group: Blood type
        who_score: WHO score
        symptom_days: Days of symptoms
        diabetes: Diabetes
        cardiovascular_disease: Heart disease
        chronic_lung_disease: Lung disease
    status:
      - {file: plasma_trials_status.csv, id: Patient, day: Day, score: Score, scale: who_0_10}
    events:
      - file: plasma_trials_events.csv
        id: Patient
        day: Day
        event: {column: Outcome, codes: {Died: death, Discharged: discharge}}

  # An access programme in which everyone had plasma.
  plasma_access:
    synthetic: true
    patients:
      file: plasma_access.csv
      id: Patient
      index_time: Enrolled
      follow_up: complete
      arm: {column: Arm, codes: {Plasma: treated, Control: control}}
      variables:
        age: Age
        sex: Sex
        blood_group: Blood type
        who_score: WHO score
        symptom_days: Days of symptoms
        diabetes: Diabetes
        cardiovascular_disease: Heart disease
        chronic_lung_disease: Lung disease
        high_titre: {column: High titre, type: boolean}
    status:
      - {file: plasma_access_status.csv, id: Patient, day: Day, score: Score, scale: who_0_10}
    events:
      - file: plasma_access_events.csv
        id: Patient
        day: Day
        event: {column: Outcome, codes: {Died: death, Discharged: discharge}}

  # One hospital's emergency use: everyone had plasma.
  plasma_emergency:
    synthetic: true
    patients:
      file: plasma_emergency.csv
      id: Patient
      index_time: Enrolled
      follow_up: complete
      arm: {column: Arm, codes: {Plasma: treated, Control: control}}
      variables:
        age: Age
        sex: Sex
        blood_group: Blood type
        who_score: WHO score
        symptom_days: Days of symptoms
        diabetes: Diabetes
        cardiovascular_disease: Heart disease
        chronic_lung_disease: Lung disease
    status:
      - {file: plasma_emergency_status.csv, id: Patient, day: Day, score: Score, scale: who_0_10}
    events:
      - file: plasma_emergency_events.csv
        id: Patient
        day: Day
        event: {column: Outcome, codes: {Died: death, Discharged: discharge}}

  # A small trial on a 7-point scale, with no blood groups.
  plasma_small_trial:
    synthetic: true
    patients:
      file: plasma_small_trial.csv
      id: Patient
      index_time: Enrolled
      follow_up: complete
      arm: {column: Arm, codes: {Plasma: treated, Control: control}}
      variables:
        age: Age
        sex: Sex
        who_score: WHO score
        symptom_days: Days of symptoms
        diabetes: Diabetes
        cardiovascular_disease: Heart disease
        chronic_lung_disease: Lung disease
    status:
      - {file: plasma_small_trial_status.csv, id: Patient, day: Day, score: Score, scale: seven_point_death_high}
    events:
      - file: plasma_small_trial_events.csv
        id: Patient
        day: Day
        event: {column: Outcome, codes: {Died: death, Discharged: discharge}}

  # A later trial on a 6-point scale that runs the other way.
  plasma_later_trial:
    synthetic: true
    patients:
      file: plasma_later_trial.csv
      id: Patient
      index_time: Enrolled
      follow_up: complete
      arm: {column: Arm, codes: {Plasma: treated, Control: control}}
      variables:
        age: Age
        sex: Sex
        blood_group: Blood type
        who_score: WHO score
        symptom_days: Days of symptoms
        diabetes: Diabetes
        cardiovascular_disease: Heart disease
        chronic_lung_disease: Lung disease
    status:
      - {file: plasma_later_trial_status.csv, id: Patient, day: Day, score: Score, scale: six_point_death_low}
    events:
      - file: plasma_later_trial_events.csv
        id: Patient
        day: Day
        event: {column: Outcome, codes: {Died: death, Discharged: discharge}}

analyses:
  # Who benefits from plasma? The data have a planted index; what is fitted here is not the published one.
  plasma_benefit:
    kind: benefit
    dataset: plasma_trials
    outcome: who_day_14
    candidates: convalescent_plasma   # the paper's 24 term sets; `basic` scores those with no blood group
    adjust: [
      age, sex, who_score, symptom_days, diabetes, cardiovascular_disease, chronic_lung_disease, enrollment_quarter
    ]
    comparators: [naive_rule]         # also q_regression, q_forest, and owl_ or rwl_ linear, kernel and boosted
    validate_on:
      small_trial: {dataset: plasma_small_trial}
      later_trial: {dataset: plasma_later_trial}
      access:                         # treated only, so set against the trials' controls of the same quarters
        dataset: plasma_access
        matching: [exact]
        match_on: [age, sex, who_score, blood_group, diabetes, cardiovascular_disease, chronic_lung_disease]
      access_high_titre:
        dataset: plasma_access
        where: high_titre
        matching: [exact]
        match_on: [age, sex, who_score, blood_group, diabetes, cardiovascular_disease, chronic_lung_disease]
      emergency:
        dataset: plasma_emergency
        matching: [nearest]
        match_on: [age, sex, who_score, diabetes, cardiovascular_disease, chronic_lung_disease]
    splits: 100                       # in full: 1000

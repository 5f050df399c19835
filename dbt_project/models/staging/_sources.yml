sources:
  - name: raw
    description: What `wardhouse ingest` read. Every value has its file and row.
    tables:
      - {name: ingest, description: "One row: the study file, its seed and the package versions."}
      - {name: datasets, description: Each dataset's declared rules.}
      - {name: files, description: "Each file, once for every table that maps it."}
      - {name: fields, description: "Each mapped column of a file, or test in a long file."}
      - {name: row_origins, description: The file and row behind each row of a query or of a set of files.}
      - {name: patient_rows, description: The rows of the patients tables.}
      - {name: cells, description: "Every mapped value that is not blank, as text."}
      - {name: own_variables, description: Variables that the study adds to the dictionary.}
      - {name: default_values, description: What each dataset declares for a variable that is missing.}
      - {name: feature_definitions, description: The definition of each feature in each dataset.}
      - {name: outcomes, description: The study's outcome definitions.}
      - {name: analyses, description: The study's analyses and their settings.}
      - {name: cohorts, description: The groups of patients that each analysis takes.}
      - {name: cohort_rules, description: "Each cohort's eligibility conditions, in order."}
      - {name: analysis_outcomes, description: The outcomes that each analysis uses.}
      - {name: analysis_models, description: The library models that each analysis scores.}
      - {name: analysis_predictors, description: The single predictors that each analysis scores.}
      - {name: analysis_variables, description: The variables that each analysis names.}
      - {name: analysis_assays, description: The assays that each analysis searches.}
      - {name: prediction_times, description: "The hours, or the interval, at which an analysis predicts."}
      - {name: models, description: "The model library, with each model's compiled SQL."}
      - {name: notes, description: What ingest noticed about the files.}

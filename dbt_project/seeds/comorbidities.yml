seeds:
  - name: comorbidities
    description: >
      The conditions of the Charlson and Elixhauser indices. `icd9` (enhanced ICD-9-CM) and `icd10` list code prefixes
      without the dot, and ranges of them, from Quan et al., Med Care 2005;43:1130-9. The weights are from Charlson et
      al., J Chronic Dis 1987;40:373-83, and van Walraven et al., Med Care 2009;47:626-33. A condition adds no weight
      where the one under `superseded_by` is present.

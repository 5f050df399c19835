# The CDISC pilot study, a trial in Alzheimer's disease, as `wardhouse init DIR dm.xpt` maps it.
#
# The data are CDISC's, under its own terms, in the GitHub repository cdisc-org/sdtm-adam-pilot-project.
# Put the SDTM file dm.xpt in `data` beside this one. With three deaths, it shows a mapping and not a result.
datasets:
  sdtm:
    patients:
      file: data/dm.xpt
      id: USUBJID
      except_rows: {RFSTDTC: [""]}    # screen failures
      index_time: RFSTDTC
      follow_up_end: RFPENDTC
      site: SITEID
      trial: STUDYID
      arm:
        column: ARM
        codes: {Placebo: control, Xanomeline High Dose: treated, Xanomeline Low Dose: treated}
      variables:
        age: {column: AGE, unit: years}    # as AGEU says
        sex: SEX
        ethnicity: {column: RACE, codes: {american indian or alaska native: other, asian: asian, black or african american: black, white: white}}
        hispanic_origin: {column: ETHNIC, codes: {hispanic or latino: hispanic, not hispanic or latino: non_hispanic}}
        died: {column: DTHFL, type: boolean, codes: {Y: true, N: false, "": false}}
    events:
      - file: data/dm.xpt
        id: USUBJID
        except_rows: {RFSTDTC: [""]}
        time: DTHDTC
        name: death

outcomes:
  died: {variable: died}

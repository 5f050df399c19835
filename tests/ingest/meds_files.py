"""Writes small MEDS datasets, with the schemas of version 0.4.1 of the `meds` package."""

from datetime import datetime

import pyarrow as pa
import pyarrow.parquet

SUBJECT, TIME = ("subject_id", pa.int64()), pa.timestamp("us")
DATA_SCHEMA = pa.schema(
    [SUBJECT, ("time", TIME), ("code", pa.string()), ("numeric_value", pa.float32()), ("text_value", pa.large_string())]
)
CODE_SCHEMA = pa.schema([("code", pa.string()), ("description", pa.string()), ("parent_codes", pa.list_(pa.string()))])
LABEL_SCHEMA = pa.schema([SUBJECT, ("prediction_time", TIME), ("boolean_value", pa.bool_())])

CREATININE, URINE_CREATININE = "LAB//50912//mg/dL", "LAB//51082//mg/dL"
CODES = [(CREATININE, "Creatinine", ["LOINC/2160-0"]), (URINE_CREATININE, "Creatinine", ["LOINC/2161-8"])]
SHARDS = {
    "train/0": [
        (1, None, "GENDER//F"),
        (1, "1950-07-01", "MEDS_BIRTH"),
        (1, "2020-01-10 08:00", "HOSPITAL_ADMISSION//URGENT"),
        (1, "2020-01-10 09:00", CREATININE, 1.1),
        (1, "2020-01-15 12:00", "DIAGNOSIS//ICD//10//I509"),
        (1, "2020-01-15 12:00", "HOSPITAL_DISCHARGE//HOME"),
        (1, "2020-09-01 08:00", "HOSPITAL_ADMISSION//URGENT"),
        (1, "2020-09-01 08:30", URINE_CREATININE, 60),
        (1, "2020-09-01 09:00", CREATININE, 2),
        (1, "2020-09-01 10:00", "MEDICATION//START//Furosemide"),
        (1, "2020-09-04 00:00", "HOSPITAL_DISCHARGE//DIED"),
        (1, "2020-09-04 20:00", "MEDS_DEATH"),
    ],
    "held_out/0": [
        (2, None, "GENDER//M"),
        (2, None, "HEIGHT//cm", 180),
        (2, "1960-01-01", "MEDS_BIRTH"),
        (2, "2020-03-01 10:00", "HOSPITAL_ADMISSION//ELECTIVE"),
        (2, "2020-03-01 11:00", "HR", 72),
        (2, "2020-03-03 10:00", "HOSPITAL_DISCHARGE//HOME"),
        (3, "1970-01-01", "MEDS_BIRTH"),
        (3, "2020-04-01 11:00", "HR", 60),
    ],
}
LABELS = [(1, "2020-01-10 08:30", False), (1, "2020-09-01 12:00", True), (2, "2020-03-01 12:00", False)]


def write_meds(directory, shards=SHARDS, labels=()):
    for name, rows in shards.items():
        write_table(directory / "data" / f"{name}.parquet", DATA_SCHEMA, rows)
    write_table(directory / "metadata" / "codes.parquet", CODE_SCHEMA, CODES)
    (directory / "metadata" / "dataset.json").write_text('{"meds_version": "0.4.1"}')
    if labels:
        write_table(directory / "labels" / "0.parquet", LABEL_SCHEMA, labels)
    return directory


def write_table(path, schema, rows):
    """A row may leave out its last values, which are null."""
    records = [
        {f.name: datetime.fromisoformat(v) if v and f.type == TIME else v for f, v in zip(schema, row, strict=False)}
        for row in rows
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.Table.from_pylist(records, schema), path)

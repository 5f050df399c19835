"""A date is what its file says that it is. A placeholder is blank, and an ambiguous date stops the build."""

from datetime import UTC, date, datetime, time, timedelta

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from ingest.errors import InputError
from tests.ingest.file_writers import as_workbook, ingest_ward

APRIL_FIRST = 22_006  # in days since 1960
SAS_SECONDS = APRIL_FIRST * 86_400 + 52_200
SPSS_SECONDS = (datetime(2020, 4, 1, 14, 30) - datetime(1582, 10, 14)).total_seconds()


def list_index_times(connection):
    rows = connection.sql("select index_at::varchar from raw.patient_rows order by source_row").fetchall()
    return [text and text.removesuffix(" 00:00:00") for (text,) in rows]


def read_index_times(directory, cells, keys="", dataset=""):
    content = "id,at\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))
    return list_index_times(
        ingest_ward(directory, f"file: p.csv, id: id, index_time: at, {keys}", dataset, p_csv=content)
    )


@pytest.mark.parametrize(
    ("suffix", "display_format", "number", "expected"),
    [
        ("dta", "%tdnn/dd/CCYY", APRIL_FIRST, "2020-04-01"),
        ("dta", "%-td", -1, "1959-12-31"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", SAS_SECONDS * 1000, "2020-04-01 14:30:00"),
        ("dta", "%tC", (SAS_SECONDS + 27) * 1000, "2020-04-01 14:30:00"),  # 27 leap seconds, 1972 to 2016
        ("dta", "%9.0g", APRIL_FIRST, "2020-04-01"),
        ("xpt", "NLDATE20.", APRIL_FIRST, "2020-04-01"),
        ("xpt", "DDMMYYS10.", APRIL_FIRST, "2020-04-01"),
        ("xpt", "E8601DN10.", SAS_SECONDS, "2020-04-01 14:30:00"),
        ("xpt", "DATETIME22.3", SAS_SECONDS - 0.002, "2020-04-01 14:30:00"),
        ("sav", "YMDHMS19", SPSS_SECONDS, "2020-04-01 14:30:00"),
        ("sav", "MOYR8", SPSS_SECONDS - 52_200, "2020-04-01"),
    ],
)
def test_a_display_format_gives_the_date(tmp_path, suffix, display_format, number, expected):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(pd.DataFrame({"at": [float(number)]}), tmp_path / f"p.{suffix}", variable_format={"at": display_format})
    assert list_index_times(ingest_ward(tmp_path, f"file: p.{suffix}, index_time: at")) == [expected]


def test_a_stata_month_is_no_day(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"at": [723.0]}), tmp_path / "p.dta", variable_format={"at": "%tm"})
    with pytest.raises(InputError, match="'2020m4' is not a date"):
        ingest_ward(tmp_path, "file: p.dta, index_time: at")


@pytest.mark.parametrize(("epoch", "number"), [("sas", 22_006), ("r", 18_353), ("excel_1904", 42_460), ("", 43_922)])
def test_day_numbers_count_from_their_epoch(tmp_path, epoch, number):
    assert read_index_times(tmp_path, [number], dataset=f"date_epoch: {epoch}" * bool(epoch)) == ["2020-04-01"]


def test_a_workbook_s_own_epoch_is_used(tmp_path):
    content = as_workbook([["at"], [42_460]], date_1904=True)
    assert list_index_times(ingest_ward(tmp_path, "file: p.xlsx, index_time: at", p_xlsx=content)) == ["2020-04-01"]


@pytest.mark.parametrize(
    ("cells", "dataset", "message"),
    [
        ([22_006], "", "is 1960-03-31 in Excel, 2020-04-01 in SAS and Stata.*date_epoch"),
        (["10:30"], "", "row 2, .*time of day with no date"),
        (["2020-04-01 09:00", "1899-12-30 10:30"], "", "row 3, .*time of day with no date"),
        (["25/03/2020", "2020-02-04"], "", "row 3, .*day and month swapped.*converted_dates: swap"),
        (["25/03/2020", "26/03/2020", "2020-02-04", "2020-03-04", "07/03/2020"], "", "day and month swapped"),
        (["03/25/2020", "43865"], "", "day and month swapped"),
        (["2021-03-28 01:30"], "time_zone: Europe/London", "did not exist that night in Europe/London"),
        (["2021-10-03 02:20"], "time_zone: Australia/Lord_Howe", "did not exist"),
        (
            [*(f"2020-04-0{day}" for day in range(1, 8)), "2002-04-08"],
            "",
            "row 9: 2002-04-08 is far outside.*date_span",
        ),
    ],
)
def test_an_ambiguous_or_impossible_time_stops(tmp_path, cells, dataset, message):
    with pytest.raises(InputError, match=message):
        read_index_times(tmp_path, cells, dataset=dataset)


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["25/03/2020", "2020-02-04"], "converted_dates: swap", ["2020-03-25", "2020-04-02"]),
        (["25/03/2020", "2020-02-04"], "converted_dates: keep", ["2020-03-25", "2020-02-04"]),
        (["25/03/2020", "2020-02-04", "2020-02-14"], "", ["2020-03-25", "2020-02-04", "2020-02-14"]),
        (["2020-04-01", "1900-01-01", "9999-12-31", "1970-01-01", "0000-00-00"], "", ["2020-04-01", *[None] * 4]),
        (["1970-01-01", "1971-05-05"], "", ["1970-01-01", "1971-05-05"]),
        (["2110-04-01", "2150-01-01", "2200-06-01"], "", ["2110-04-01", "2150-01-01", "2200-06-01"]),
        (["2020-04-01", "2002-04-01"], "date_span: [2019-01-01, 2021-01-01]", ["2020-04-01", None]),
        (["2020-04-01 11:29:59.998", "2020-04-01 23:59:59.997"], "", ["2020-04-01 11:30:00", "2020-04-01 23:59:59"]),
    ],
)
def test_dates_that_the_file_or_a_key_disambiguates(tmp_path, cells, keys, expected):
    assert read_index_times(tmp_path, cells, keys) == expected


def test_a_placeholder_is_no_death_and_no_birth(tmp_path):
    content = "id,at,born,died\n1,2020-04-01,1900-01-01,9999-12-31\n2,2020-04-02,1970-01-01,9999-12-31\n"
    events = "events: {file: p.csv, id: id, time: died, name: death}"
    raw = ingest_ward(tmp_path, "file: p.csv, id: id, index_time: at, birth_date: born", events, p_csv=content)
    assert raw.sql("select patient_id, written from raw.cells").fetchall() == [("2", "50")]
    assert "2 dates in the column 'died' are placeholders" in str(raw.sql("from raw.notes").fetchall())


def test_a_death_decades_after_every_other_date_stops(tmp_path):
    content = "id,at,died\n" + "".join(f"{day},2020-04-0{day},\n" for day in range(1, 8)) + "9,2020-04-09,2200-04-19\n"
    events = "events: {file: p.csv, id: id, time: died, name: death}"
    with pytest.raises(InputError, match=r"p\.csv, row 9: 2200-04-19 is far outside"):
        ingest_ward(tmp_path, "file: p.csv, id: id, index_time: at", events, p_csv=content)


def test_a_workbook_s_times_are_those_that_it_shows(tmp_path):
    start = datetime(2020, 4, 1, 11, 30)
    rows = [["at"], [start - timedelta(milliseconds=2)], [start.replace(hour=0, minute=0) - timedelta(milliseconds=2)]]
    raw = ingest_ward(tmp_path, "file: p.xlsx, index_time: at", p_xlsx=as_workbook(rows))
    assert list_index_times(raw) == ["2020-04-01 11:30:00", "2020-04-01"]


@pytest.mark.parametrize(
    "hour", ["14:30", "2:30 PM", "1430", "14.30", "0.6041666667", "2020-04-01 14:30:00", time(14, 30)]
)
def test_a_date_and_a_time_of_day_are_joined(tmp_path, hour):
    content = as_workbook([["day", "hour"], [date(2020, 4, 1), hour], [date(2020, 4, 2)]])
    raw = ingest_ward(tmp_path, "file: p.xlsx, index_time: {date: day, time: hour}", p_xlsx=content)
    assert list_index_times(raw) == ["2020-04-01 14:30:00", "2020-04-02"]
    assert raw.sql("select count(index_instant) from raw.patient_rows").fetchone() == (1,)


def test_the_end_of_a_day_and_its_first_hour(tmp_path):
    content = "day,hour\n2020-03-01,24:00\n2020-03-01,45\n2020-03-01,930\n"
    raw = ingest_ward(tmp_path, "file: p.csv, index_time: {date: day, time: hour}", p_csv=content)
    assert list_index_times(raw) == ["2020-03-02", "2020-03-01 00:45:00", "2020-03-01 09:30:00"]


def test_many_deaths_on_one_distant_day_stop(tmp_path):
    content = "id,at,died\n" + "".join(f"{day},2020-04-0{day},2030-12-31\n" for day in range(1, 8))
    events = "events: {file: p.csv, id: id, time: died, name: death}"
    with pytest.raises(InputError, match="2030-12-31 is far outside"):
        ingest_ward(tmp_path, "file: p.csv, id: id, index_time: at", events, p_csv=content)


def test_a_timestamp_on_another_day_than_its_date_stops(tmp_path):
    with pytest.raises(InputError, match="is on another day than the column 'day'"):
        ingest_ward(
            tmp_path, "file: p.csv, index_time: {date: day, time: at}", p_csv="day,at\n2020-04-01,2020-04-03 9:00"
        )


def test_a_birth_in_parts_gives_the_completed_years(tmp_path):
    content = (
        "id,at,y,m,d\n1,2020-04-01,1940,11,20\n2,2020-04-01,1940,4,1\n3,2020-04-01,1940,11,\n4,2020-04-01,1940,,\n"
    )
    raw = ingest_ward(
        tmp_path, "file: p.csv, id: id, index_time: at, birth_date: {year: y, month: m, day: d}", p_csv=content
    )
    assert raw.sql("select list(written order by patient_id) from raw.cells").fetchone() == (["79", "80", "79", "80"],)


@pytest.mark.parametrize(
    ("hour", "dataset"), [(24, ""), (24, "time_zone: America/Chicago"), (23, "time_zone: Europe/London")]
)
def test_a_column_of_zoned_midnights_holds_dates(tmp_path, hour, dataset):
    instants = [datetime(2020, 6, day, tzinfo=UTC) + timedelta(hours=hour) for day in (1, 2)]
    pl.DataFrame({"at": instants}).write_parquet(tmp_path / "p.parquet")
    raw = ingest_ward(tmp_path, "file: p.parquet, index_time: at", dataset)
    assert list_index_times(raw) == ["2020-06-02", "2020-06-03"]
    assert raw.sql("select count(index_instant) from raw.patient_rows").fetchone() == (0,)

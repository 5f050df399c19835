"""Rejects patient ids that are blank, or that a spreadsheet has corrupted."""

from ingest.raw import fetch_scalar
from ingest.staging import StagedFile

ERROR_CELL = "it is no value, but a formula that failed or was never calculated, or a list"
_EXPORT_AS_TEXT_HINT = "export the column again as text."


def check_ids(staged: StagedFile, column: str) -> None:
    cell = staged.get_sql(column)
    # Merged cells cannot be the cause here, as there is no patient above.
    first_row_message = "the first row has no patient id. If it is a second header row, delete it."
    staged.raise_where(column, f"source_row = {staged.file.source.first_row} and is_missing({cell})", first_row_message)
    blank_message = (
        f"the patient id is blank. Fill it in, or pass over such rows with 'except_rows: {{{column}: [\"\"]}}'."
    )
    if (staged.file.source.epoch or "").startswith("excel"):
        blank_message += f" If the cells are merged, add 'fill_down: [{column}]'."
    staged.raise_where(column, f"is_missing({cell})", blank_message)
    check_error_cells(staged, column)
    rounded_message = f"a spreadsheet has rounded the id {{}}, and may have merged patients; {_EXPORT_AS_TEXT_HINT}"
    staged.raise_where(
        column, rf"contains({cell}, 'E+') and regexp_full_match({cell}, '\d([.,]\d+)?E\+\d+')", rounded_message
    )
    if staged.file.source.sheet is not None:
        # A numeric cell keeps 15 significant digits, so non-zero digits after those show that the ids are text.
        is_long = rf"regexp_full_match({cell}, '[1-9]\d{{15,30}}')"
        is_representable = f"({cell} like '%0' or strlen({cell}) > 16 and {cell}::double::hugeint = {cell}::hugeint)"
        if fetch_scalar(
            staged.connection, f"select bool_and(case when {is_long} then {is_representable} end) from staged"
        ):
            staged.raise_where(column, is_long, rounded_message)


def check_error_cells(staged: StagedFile, column: str) -> None:
    staged.raise_where(column, f"is_error({staged.get_sql(column)})", f"{{}} cannot be used, because {ERROR_CELL}.")


def check_id_variants(staged: StagedFile, column: str, patient_file_ids: list[int], *, is_by_person: bool) -> None:
    """Reject an id that differs from a patient's only in format, such as `7` for `007`.

    Its rows would be dropped silently where unknown patients are ignored.
    """
    cell = staged.get_sql(column)
    known = f"""(
        select {"person_id" if is_by_person else "patient_id"} as known_id from raw.patient_rows
        where file_id in ({", ".join(map(str, patient_file_ids))}) and known_id is not null
    )"""
    variants = f"""
        select {cell} from (select distinct {cell} from staged where {cell} not in {known})
        where code_key({cell}) in (select code_key(known_id) from {known})
    """
    problem = f"the id {{}} differs from a patient's only in its zeros or capitals; {_EXPORT_AS_TEXT_HINT}"
    staged.raise_where(column, f"{cell} in ({variants})", problem)

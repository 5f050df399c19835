"""Assembles a draft: the files' layout, the models that they can score, and a first analysis."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ingest import dictionary
from ingest.drafting.cohorts import draft_cohorts
from ingest.drafting.columns import make_name, make_unique
from ingest.drafting.coverage import list_omissions, list_personal_columns
from ingest.drafting.draft import DatasetDraft, DisabledEntry, DraftEntry
from ingest.drafting.long_tables import is_loaded_implicitly
from ingest.drafting.meds import draft_meds, is_meds
from ingest.drafting.mimic import draft_mimic, is_mimic
from ingest.drafting.omop import draft_omop, is_cdm
from ingest.drafting.queries import draft_sources
from ingest.drafting.redcap import draft_redcap, is_dictionary
from ingest.drafting.review import finalize_tables, review_draft
from ingest.drafting.samples import TableSample, read_samples
from ingest.drafting.sdtm import draft_sdtm, get_domain
from ingest.drafting.yaml_format import format_block, format_comment
from ingest.errors import InputError, wrap_read_errors
from ingest.model_files import find_model_paths, load_models
from ingest.readers.archives import get_disk_path, is_zip, list_members
from py_models.model.model import Model

StandardDrafter = Callable[[Mapping[Path, str]], tuple[DatasetDraft, list[TableSample], list[str]]]

_MAX_OPTIONAL_QUESTIONS = 3
_MAX_PRINTED_NAMES = 20
_MAX_WRITTEN_NAMES = 1000
# Alternative sets of inputs, for variables that do not need everything in the dictionary's `derived_from`.
_SOURCES = {
    "altered_consciousness": ["avpu", "confusion", "gcs"],
    "egfr_2009": ["egfr", "creatinine age sex"],
    "on_oxygen": ["oxygen_device", "oxygen_flow", "fio2"],
    "fio2": ["oxygen_device", "oxygen_flow"],
    "spo2_room_air": ["spo2 on_oxygen"],
}
_PREAMBLE = """\
# A draft from `wardhouse init`. Each `confirm` is a question: put right what it asks about, then delete it.
# The build refuses while any remains. A commented column is not stored; remove its # to use it.
"""


@dataclass(frozen=True)
class StudyDraft:
    text: str
    layout: str
    models: list[str]
    near_models: dict[str, str]  # each with the one input that it lacks
    notes: list[str]
    personal: list[str]


def draft_study(directory: Path, files: list[Path]) -> StudyDraft:
    drafts, samples = _draft_datasets(_assign_path_names(directory, files))
    library = {
        name: model
        for name, model in load_models(find_model_paths(None), dictionary.get_variables()).items()
        if model.has_score and model.output != "index"
    }
    study: dict[str, DraftEntry] = {"datasets": {}, "outcomes": {}, "analyses": {}}
    models: set[str] = set()
    near_models: dict[str, str] = {}
    for draft in drafts:
        review_draft(draft)
        sources = _find_variable_sources(draft)
        missing_inputs = {
            name: [v for v in model.get_required_variables() if v not in sources] for name, model in library.items()
        }
        scorable = {name: model for name, model in library.items() if not missing_inputs[name]}
        models |= scorable.keys()
        near_models = {name: absent[0] for name, absent in missing_inputs.items() if len(absent) == 1} | near_models
        inputs = {source for model in scorable.values() for v in model.get_variables() for source in sources.get(v, ())}
        _defer_optional_questions(draft, inputs | {"age"})
        finalize_tables(draft)

        heading = directory.resolve().name if len(drafts) == 1 else draft.patients.sample.name.split(".")[0]
        name = make_name(heading).removeprefix("my_")
        name = make_unique(name if name[:1].isalpha() and name != "column" else "cohort", study["datasets"])
        study["datasets"][name] = {
            **draft.settings,
            "sources": draft_sources(draft),
            "patients": draft.patients,
            **draft.records,
        }
        study["outcomes"] |= draft.outcomes
        if analysis := _draft_analysis(name, draft, scorable, "age" in sources):
            study["analyses"][f"first_{name}" if study["analyses"] else "first"] = analysis

    notes = [remark for draft in drafts for remark in draft.notes]
    if not study["analyses"]:
        notes.append("No analysis is drafted: that takes an outcome, and age or a model to predict it with.")
    model_names, omissions = [name for name in library if name in models], list_omissions(drafts, samples)
    header_comments = [f"Library models that these files could score: {', '.join(model_names) or 'none'}.", *notes]
    sections = [
        map(format_comment, header_comments),
        *(format_block({key: section}) for key, section in study.items()),
        (format_comment(omission.format_message(_MAX_WRITTEN_NAMES)) for omission in omissions),
    ]
    return StudyDraft(
        _PREAMBLE + "\n\n".join(filter(None, map("\n".join, sections))) + "\n",
        drafts[0].layout,
        model_names,
        {name: absent for name, absent in near_models.items() if name not in models},
        [*(omission.format_message(_MAX_PRINTED_NAMES) for omission in omissions), *notes],
        list_personal_columns(drafts, samples),
    )


def _assign_path_names(directory: Path, files: list[Path]) -> dict[Path, str]:
    """Map each table's path to its name in the study file.

    A zip is expanded to its members, and so is a directory that holds a standard export.
    """
    paths = []
    for file in files:
        if file.is_dir() and _find_standard(members := _list_directory(file)):
            paths += members
            continue
        if not get_disk_path(file).is_file():
            raise InputError(
                f"{file} is a directory; name the files in it." if file.is_dir() else f"There is no file {file}."
            )
        with wrap_read_errors(str(file)):
            paths += [file / member for member in list_members(file)] if is_zip(file) else [file]

    def get_name(path: Path) -> str:
        relative = Path(os.path.relpath(path.resolve(), directory.resolve()))
        return (path.resolve() if relative.parts.count("..") > 1 else relative).as_posix()

    return {path: get_name(path) for path in paths}


def _list_directory(directory: Path) -> list[Path]:
    paths = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(directory).parts)]


def _find_standard(paths: Collection[Path]) -> StandardDrafter | None:
    """Return the function that drafts `paths`, if their names and headings are those of a standard export."""
    standards = ((is_cdm, draft_omop), (is_mimic, draft_mimic), (is_meds, draft_meds))
    return next((draft_standard for is_standard, draft_standard in standards if is_standard(paths)), None)


def _draft_datasets(all_paths: Mapping[Path, str]) -> tuple[list[DatasetDraft], list[TableSample]]:
    """Return a draft for each cohort, and the samples of the files that were read."""
    paths = {p: name for p, name in all_paths.items() if p.suffix != ".sas7bcat" and not p.name.startswith("~$")}
    if not paths:
        raise InputError("There is no table among the files.")
    samples, errors = list[TableSample](), list[str]()
    if draft_standard := _find_standard(paths):
        draft, samples, errors = draft_standard(paths)
        drafts = [draft]
    else:
        for found, file_errors in (read_samples(path, name) for path, name in paths.items()):
            samples += found
            errors += file_errors
        if not samples:
            raise InputError("\n".join(errors))
        if any(map(is_dictionary, samples)):
            draft, samples = draft_redcap(samples)
            drafts = [draft]
        else:
            drafts = [draft_sdtm(samples)] if "DM" in map(get_domain, samples) else draft_cohorts(samples)
    drafts[0].notes += [f"Left out: {error}" for error in errors]
    drafts[0].notes += [
        f"{p.name} is a label catalog or a lock file, not a table." for p in all_paths if p not in paths
    ]
    return drafts, samples


def _find_variable_sources(draft: DatasetDraft) -> dict[str, set[str]]:
    """Map each mapped or derivable variable to the mapped variables that it depends on."""
    sources = {name: {name} for table in draft.iterate_tables() for _, name, _ in table.list_variables()}
    if any(table.get("birth_date") for table in draft.iterate_tables()):
        sources["age"] = {"age"}
    if draft.records["status"]:
        sources |= {"who_score": set(), "on_oxygen": set()}
    derivations = {
        row["variable"]: [row["derived_from"]] for row in dictionary.read_seed("variables") if row["derived_from"]
    }
    for name, choices in [*(derivations | _SOURCES).items()] * 3:  # a derived value may feed another
        for required in map(str.split, choices):
            if name not in sources and all(item in sources for item in required):
                sources[name] = set().union(*(sources[item] for item in required))
    return sources


def _defer_optional_questions(draft: DatasetDraft, required: set[str]) -> None:
    """Disable questioned entries that no model needs, if there are many, so that they do not block a first build."""
    counts = Counter(name for table in draft.iterate_tables() for _, name, _ in table.list_variables())
    optional = [
        (table, key)
        for table in draft.iterate_tables()
        for key, name, entry in table.list_variables()
        if name in dictionary.get_variables() and name not in required and entry.get("confirm")
        # Disabling the entry must be enough to keep the variable out.
        if counts[name] == 1 and not (table.get("names") and is_loaded_implicitly(table, key))
    ]
    for table, key in optional if len(optional) > _MAX_OPTIONAL_QUESTIONS else []:
        if len(table.list_variables()) > 1:
            table.entries[key] = DisabledEntry(table.entries[key])


def _draft_analysis(dataset: str, draft: DatasetDraft, models: Mapping[str, Model], has_age: bool) -> DraftEntry | None:
    is_test = draft.outcome == "positive_test"
    applicable = [name for name, model in models.items() if (model.outcome == "positive_test") == is_test]
    if draft.outcome is None or not (applicable or has_age):
        return None
    analysis = {"kind": "validate", "dataset": dataset, "outcome": draft.outcome, "models": applicable}
    return analysis | {"predictors": {"age": "higher"} if has_age else None} | draft.analysis_settings

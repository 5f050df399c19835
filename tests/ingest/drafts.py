"""Drafts study files as `wardhouse init` does, and builds many confirmed drafts as the datasets of one study."""

import csv
import re

import yaml

from ingest.drafting.study import draft_study
from tests.studies import InlineStudy


def remove_questions(text):
    """Agrees with every guess."""
    lines = text.splitlines()
    return "\n".join(
        line if line.lstrip().startswith("#") else re.sub(r'(^ *|, )confirm: ".*"', "", line) for line in lines
    )


def list_questions(draft):
    return re.findall(r'(?m)^(?! *#).*confirm: "(.*)"', draft.text)


def draft_files(workspace, name, files):
    """`files` gives each file's name with its text, or with its rows as dictionaries."""
    directory = workspace / name
    directory.mkdir()
    for file_name, content in files.items():
        with (directory / file_name).open("w", encoding="utf-8", newline="") as stream:
            if isinstance(content, str):
                stream.write(content)
            else:
                writer = csv.DictWriter(stream, list(content[0]), delimiter="\t" if file_name.endswith("tsv") else ",")
                writer.writeheader()
                writer.writerows(content)
    return draft_study(workspace, [directory / file_name for file_name in files])


def build_drafts(workspace, drafts):
    """Each draft's first dataset takes the draft's key in `drafts` as its name, and any others have that prefix."""
    study = {"datasets": {}, "outcomes": {}, "analyses": {}}
    for name, draft in drafts.items():
        parsed = yaml.load(remove_questions(draft.text), Loader=yaml.BaseLoader)
        renamed = {dataset: f"{name}_{dataset}" if i else name for i, dataset in enumerate(parsed["datasets"])}
        study["datasets"] |= {renamed[dataset]: tables for dataset, tables in parsed["datasets"].items()}
        study["outcomes"] |= parsed.get("outcomes", {})
        for key, analysis in parsed.get("analyses", {}).items():
            study["analyses"][f"{name}_{key}"] = analysis | {"dataset": renamed[analysis["dataset"]]}
    (workspace / "wardhouse.yml").write_text(yaml.dump(study), encoding="utf-8")
    built = InlineStudy(workspace)
    built.run_check("chk_baseline")
    built.run_check("chk_outcomes")
    return built

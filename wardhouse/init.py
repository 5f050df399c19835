"""`wardhouse init`: writes a draft of the study file, and says what is left to do."""

import re
import shlex
import textwrap
from pathlib import Path

from ingest.drafting.study import draft_study
from ingest.errors import InputError
from ingest.study import STUDY_FILE
from wardhouse.staged_files import write_text_atomically


def init_workspace(directory: Path, files: list[Path]) -> str:
    path = directory / STUDY_FILE
    if path.exists():
        raise InputError(f"{path} already exists, and is left as it is. Move it, or choose another directory.")
    draft = draft_study(directory, files)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        write_text_atomically(path, draft.text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None

    paragraphs = [f"Wrote {path}, reading the files as {draft.layout}."]
    if draft.personal:
        paragraphs.append(f"Left out, as they look like names or contact details: {', '.join(draft.personal)}.")
    paragraphs += [*draft.notes, f"Library models that these files could score: {', '.join(draft.models) or 'none'}."]
    if draft.near_models:
        paragraphs.append(
            f"One input short: {', '.join(f'{name} ({missing})' for name, missing in draft.near_models.items())}."
        )
    lines = [textwrap.fill(paragraph, 100, subsequent_indent="  ", break_long_words=False) for paragraph in paragraphs]
    questions = [
        f"  line {number}: {question[1]}"
        for number, line in enumerate(draft.text.splitlines(), 1)
        if (question := re.match(r'(?!\s*#).*confirm: "(.*)"}?$', line))
    ]
    if questions:
        lines += ["", "Settle each question, and delete its 'confirm':", *questions]
    return "\n".join([*lines, "", f"Then run: wardhouse build {shlex.quote(str(directory))}"])

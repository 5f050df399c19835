"""User-facing input errors, and spelling suggestions for their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MAX_LISTED_NAMES = 12


class InputError(Exception):
    """The study file or an input file is invalid. The user sees only the message, with no traceback."""


class NewerFormatError(InputError):
    def __init__(self, path: object, version: int) -> None:
        super().__init__(f"{path} has format version {version}, from a newer Wardhouse. Upgrade; nothing was changed.")


@contextmanager
def wrap_read_errors(name: str) -> Iterator[None]:
    """Convert any reader library's exception to an `InputError` that gives the file's `name` and the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}{'' if str(error).endswith(('.', '?')) else '.'}") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not text in a known encoding; say which with 'encoding:', such as cp1252."
        ) from None
    except Exception as error:
        raise InputError(f"{name} cannot be read: {(str(error) or repr(error)).splitlines()[0]}") from None


def format_suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `known` to `word`, or lists the first few if none is close."""
    by_lower = {name.lower(): name for name in known}
    lower_word = word.lower()
    substring_matches = [name for name in by_lower if len(lower_word) > 2 and lower_word in name]
    if nearest := get_close_matches(lower_word, by_lower, n=1) or substring_matches:
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    if not by_lower:
        return "There are none."
    names = list(by_lower.values())
    return f"There are: {', '.join(names[:_MAX_LISTED_NAMES])}{', ...' if len(names) > _MAX_LISTED_NAMES else '.'}"


def check_known(kind: str, word: str, known: Iterable[str]) -> str:
    names = list(known)
    if word not in names:
        raise ValueError(f"there is no {kind} '{word}'. {format_suggestion(word, names)}")
    return word

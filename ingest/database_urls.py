"""Validates database URLs. A study file is published and may be untrusted, so it holds no credentials."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlalchemy

# Other driver options can specify a password, a second host, a file to write or code to load.
_OPTIONS = (
    *("sslmode", "sslrootcert", "connect_timeout", "charset", "service_name", "port"),
    *("encrypt", "trustservercertificate", "trusted_connection", "driver"),
)
_PASSFILE_LINE = re.compile(":".join([r"((?:\\.|[^:\\])*)"] * 5))


def get_password_variable(host: str | None) -> str:
    """Return the name of the environment variable for the password of `host`.

    It is unique to the host, so a study file cannot send the password to another.
    """
    suffix = (host or "localhost").upper().replace("-", "__").replace(".", "_")
    return f"WARDHOUSE_PASSWORD_{suffix}"


def parse_url(address: str) -> "sqlalchemy.URL":
    """Parse `address`. libpq accepts the scheme `postgres` as well as `postgresql`; SQLAlchemy does not."""
    import sqlalchemy

    return sqlalchemy.make_url(re.sub(r"^postgres(?=[:+])", "postgresql", address))


def get_libpq_credentials(url: "sqlalchemy.URL") -> dict[str, str]:
    """Return the libpq parameters that supply only a password stored for the host of `url`.

    Left unset, they make libpq send PGPASSWORD, or a wildcard line of the password file, to any host.
    """
    password = os.environ.get(get_password_variable(url.host)) or _read_passfile_password(url)
    return {"password": password, "passfile": str(Path(os.devnull, "absent"))}


def _read_passfile_password(url: "sqlalchemy.URL") -> str:
    """Look `url` up in libpq's password file, ignoring lines whose host is `*`. Return "" if no line matches."""
    import getpass

    default_path = "~/AppData/Roaming/postgresql/pgpass.conf" if os.name == "nt" else "~/.pgpass"
    path = Path(os.environ.get("PGPASSFILE") or os.path.expanduser(default_path))  # noqa: PTH111 (never raises)
    try:
        if os.name != "nt" and path.stat().st_mode & 0o077:  # libpq ignores a file that others can access
            return ""
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return ""
    host = url.host or url.query.get("host") or os.environ.get("PGHOST") or "localhost"
    port = str(url.query.get("port") or url.port or os.environ.get("PGPORT") or 5432)
    user = url.username or os.environ.get("PGUSER") or getpass.getuser()
    database = url.database or os.environ.get("PGDATABASE") or user
    for match in filter(None, map(_PASSFILE_LINE.match, lines)):
        line_host, *patterns, password = (re.sub(r"\\(.)", r"\1", field) for field in match.groups())
        values = (port, database, user)
        if line_host == host and all(pattern in ("*", value) for pattern, value in zip(patterns, values, strict=True)):
            return password
    return ""


def check_url(address: str) -> str:
    """Validate the URL `address`. Error messages never quote it, because it may contain a password."""
    import sqlalchemy

    try:
        url = parse_url(address)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise ValueError("this is not a database URL such as postgresql://reader@db.example.org/registry") from None
    if url.password is not None or re.search(r"(?i)[?&;](password|passwd|pwd)=", address):
        raise ValueError(
            "the study file is published with the warehouse, so its URL may hold no password; "
            "put it in the environment variable WARDHOUSE_PASSWORD_<HOST>"
        )
    if url.host and not re.fullmatch(r"[A-Za-z0-9]+((\.|-+)[A-Za-z0-9]+)*", url.host):
        raise ValueError("the host must be one IPv4 address, or one name of letters, digits, dots and hyphens")
    for key, value in url.query.items():
        is_socket = key == "host" and not url.host and re.fullmatch(r"/[^,]*", str(value))
        is_plain = key.lower() in _OPTIONS and re.fullmatch(
            r"[^;{}=]*" if key == "sslrootcert" else r"[\w .-]*", str(value)
        )
        if not (is_socket or is_plain):
            raise ValueError(f"the URL may have these options only, with plain values: {', '.join(_OPTIONS)}")
    return address


def check_query(query: str) -> str:
    query = query.strip().removesuffix(";")
    if ";" in query:
        raise ValueError("the query must be one select statement, with no semicolon inside it")
    return query

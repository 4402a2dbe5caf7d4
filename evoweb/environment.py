"""Reads settings from the environment. One that cannot be used is refused by its name."""

import logging
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

import environ

from engine.errors import InputError
from evoweb.home import private_file

Number = TypeVar("Number", int, float)

YES, NO = ("true", "yes", "y", "on", "1"), ("false", "no", "n", "off", "0")
CERTIFICATE_CHECKS = ("required", "optional", "none")


def text(name: str) -> str:
    """Empty if it is not set. Compose sets a variable to nothing in place of leaving it out."""
    return os.environ.get(name, "").strip()


def flag(name: str, default: bool) -> bool:
    word = text(name).lower()
    if word not in ("", *YES, *NO):
        raise InputError("should be true or false.", name)
    return word in YES if word else default


def number(name: str, default: Number, may_be_zero: bool = False) -> Number:
    """Of the default's type."""
    try:
        value = type(default)(text(name) or default)
        if 0 < value < math.inf or (may_be_zero and value == 0):
            return value
    except ValueError:
        pass
    kind = "whole number" if isinstance(default, int) else "number"
    raise InputError(f"should be a positive {kind}, with no commas or unit, as in {default}.", name)


def log_level(name: str) -> str:
    level = text(name).upper() or "WARNING"
    if level not in logging.getLevelNamesMapping():
        raise InputError("should be debug, info, warning or error.", name)
    return level


def host_names(name: str) -> list[str]:
    """As Django matches them: without the scheme and port that a pasted address has."""
    with _reading_url(name, "evoweb.example.org,192.168.1.20"):
        entries = text(name).replace(",", " ").split()
        return [host_of(entry if "://" in entry else f"//{entry}") for entry in entries]


def host_of(url: str) -> str:
    host = _split(url).hostname
    if not host:
        raise ValueError("no host")
    return f"[{host}]" if ":" in host else host


def public_url(name: str) -> str:
    if not text(name):
        return ""
    with _reading_url(name, "https://evoweb.example.org, with no path"):
        url = _split(text(name).lower().rstrip("/"), "http", "https")
        if not url.hostname or url.username or any(url[2:]):
            raise ValueError("more or less than a host")
        return url.geturl()


def database(name: str, default_file: Path) -> dict[str, Any]:
    """An entry of Django's DATABASES."""
    if not text(name):
        return {"ENGINE": "evoweb.sqlite", "NAME": private_file(default_file)}
    # SQLAlchemy's URLs name a driver after the scheme, as in postgresql+psycopg://.
    given = re.sub(r"^(\w+)(\+\w+)?://", lambda match: f"{match[1].lower()}://", text(name))
    if given.startswith("sqlite://"):
        return _sqlite(name, given)
    with _reading_url(name, "postgresql://user:password@host:5432/database", has_password=True):
        if not given.startswith(("postgres://", "postgresql://")):
            raise ValueError("another scheme")
        entry = environ.Env.db_url_config(given, engine="evoweb.postgresql")
        if not (entry["NAME"] or "service" in entry.get("OPTIONS", {})):
            raise ValueError("no database")
        return entry | {"OPTIONS": {"connect_timeout": 5} | entry.get("OPTIONS", {})}


def _sqlite(name: str, url: str) -> dict[str, Any]:
    # Any other form means a database in memory, which would keep nothing.
    if not re.match(r"sqlite:///(?!:memory:|\?|$)", url):
        raise InputError("should be like sqlite:////folder/file.sqlite3, or be left unset.", name)
    entry = environ.Env.db_url_config(url, engine="evoweb.sqlite")
    try:
        return entry | {"NAME": private_file(Path(entry["NAME"]))}
    except OSError as error:
        raise InputError(f"cannot make this file. {error}", name) from None


def redis_url(name: str) -> str:
    """Over TLS it verifies the certificate and the host's name, unless it says otherwise."""
    if not text(name):
        return ""
    with _reading_url(name, "redis://:password@host:6379/0", has_password=True):
        # Kombu would take a semicolon for the start of a second URL.
        url = _split(text(name).replace(";", "%3B"), "redis", "rediss", "redis+socket")
        if url.fragment or not (url.scheme == "redis+socket" or re.fullmatch(r"/?\d*", url.path)):
            raise ValueError("no database number")
    options = dict(parse_qsl(url.query))
    if url.scheme == "rediss" or any(key.startswith("ssl_") for key in options):
        check = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        if check not in CERTIFICATE_CHECKS:
            raise InputError("its ssl_cert_reqs should be required or none.", name)
        options["ssl_cert_reqs"] = check  # kombu's own default is to verify nothing
        options.setdefault("ssl_check_hostname", str(check != "none"))
    return f"{url.scheme}://{url.netloc}{url.path}?{urlencode(options)}".rstrip("?")


def _split(text: str, *schemes: str) -> SplitResult:
    url = urlsplit(text)
    if url.port == 0 or (schemes and (url.scheme not in schemes or "://" not in text)):
        raise ValueError("another scheme, or no port")
    return url


@contextmanager
def _reading_url(name: str, example: str, has_password: bool = False) -> Iterator[None]:
    """The message leaves out the parser's own, which may quote a password."""
    try:
        yield
    except ValueError:
        advice = " In a password, write / ? # as %2F %3F %23." if has_password else ""
        raise InputError(f"should be like {example}, or be left unset.{advice}", name) from None

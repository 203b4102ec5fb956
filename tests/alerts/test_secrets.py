import codecs
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.alerts.secrets import Secrets, load_secrets
from bot.core.errors import UserError

ENV = Path(".env")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings(encoding, newline):
    ENV.write_text("PUSHBULLET_TOKEN=o.abc\n# clé\nNOTIFY_URLS=a://b\n", encoding=encoding, newline=newline)
    assert load_secrets() == Secrets("o.abc", notify_urls=("a://b",))


@pytest.mark.parametrize(
    "line",
    [
        'PUSHBULLET_TOKEN="o.abc"',
        "export PUSHBULLET_TOKEN='o.abc'",
        "  pushbullet_token = o.abc  # mine",
        "PUSHBULLET_TOKEN=\u201co.abc\u201d\u00a0",
        '$env:PUSHBULLET_TOKEN = "o.abc"',
        "set PUSHBULLET_TOKEN=o.abc",
        "PUSHBULLET_TOKEN=\nACCESS_TOKEN=o.abc",
        "another program's line\n# PUSHBULLET_TOKEN=old\nPUSHBULLET_TOKEN=o.abc",
    ],
)
def test_spellings(line):
    ENV.write_text(line, encoding="utf-8")
    assert load_secrets().pushbullet_token == "o.abc"


def test_the_example_is_off_until_powershell_appends_to_it():
    ENV.write_bytes((Path(__file__).parents[2] / ".env.example").read_bytes())
    assert load_secrets() == Secrets()
    ENV.write_bytes(ENV.read_bytes() + codecs.encode("PUSHBULLET_TOKEN=o.abc\r\n", "utf-16-le"))
    assert load_secrets() == Secrets("o.abc")


def test_the_environment_comes_first(monkeypatch):
    ENV.write_text("PUSHBULLET_TOKEN=file\nPUSHBULLET_API_URL=http://file")
    monkeypatch.setenv("ACCESS_TOKEN", "another program's")
    assert load_secrets().pushbullet_token == "file"
    monkeypatch.setenv("PUSHBULLET_TOKEN", '"environment"')
    assert load_secrets() == Secrets("environment", "http://file")


def test_urls_are_split_and_never_expanded_or_shown():
    ENV.write_text('NOTIFY_URLS="a://u:${HOME}#x@h?to=1,2,b://secret ,\n c://d,"')
    assert load_secrets().notify_urls == ("a://u:${HOME}#x@h?to=1,2", "b://secret", "c://d")
    assert repr(load_secrets()) == "Secrets()"


@pytest.mark.parametrize("line", ['PUSHBULLET_TOKEN="o.abc', "PUSHBULLET_TOKEN: o.abc", '"PUSHBULLET_TOKEN=o.abc"'])
def test_a_broken_line_is_named_but_not_shown(line):
    ENV.write_text(f"# alerts\n\n{line}\n")
    with pytest.raises(UserError, match=r"\.env, line 3: .*PUSHBULLET_TOKEN=value") as refusal:
        load_secrets()
    assert "o.abc" not in str(refusal.value)


def test_a_folder_called_env_is_ignored():
    ENV.mkdir()
    assert load_secrets() == Secrets()


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    token=st.from_regex(r"o\.[A-Za-z0-9${}=#+/]{1,40}", fullmatch=True),
    quote=st.sampled_from(["", "'", '"']),
    comment=st.text(st.characters(codec="utf-8", exclude_characters="\r\n")),
)
def test_any_token_comes_through(token, quote, comment):
    ENV.write_text(f"# {comment}\nPUSHBULLET_TOKEN={quote}{token}{quote}\n", encoding="utf-8")
    assert load_secrets().pushbullet_token == token

import random

import pytest

from bench import secrets as rates
from bench import sessions
from cairn.base import secrets
from cairn.base.secrets.formats import FORMATS, URL_SAFE
from tests.support.secret_samples import HARMLESS, SECRETS
from tests.support.transcripts import Transcript

SURROUNDINGS = [("", ""), ("Use ", "."), ('"a\\n', '"'), ("用户", "。"), ("/v1/", "?x=1"), ("(`", "`)")]


def made_up(known, prefix, rng):
    return prefix + "".join(rng.choices(known.alphabet, k=known.length - 1)) + "7"


def test_only_a_secret_without_any_cue_is_missed():
    assert rates.missed() == ["sign with {}"]


def test_no_harmless_text_is_refused():
    assert rates.refused() == []


def test_every_prefixed_format_is_found_bare_and_whole():
    rng = random.Random(3)
    for known in FORMATS:
        for prefix in known.prefixes.split():
            for before, after in SURROUNDINGS:
                token = made_up(known, prefix, rng)
                spans = [span[:2] for span in secrets.find(before + token + after)]
                assert spans == [(len(before), len(before + token))], (known.provider, token)


def test_short_tokens_are_not_taken_for_words():
    rng = random.Random(4)
    tokens = ["glpat-" + "".join(rng.choices(URL_SAFE, k=20)) for _ in range(2000)]
    assert [token for token in tokens if not secrets.find(token)] == []


def test_a_prefix_alone_or_before_words_is_left():
    for known in FORMATS:
        for prefix in known.prefixes.split():
            assert not secrets.find(f"They begin with {prefix}, as in {prefix}goes-in-here-when-it-is-known."), prefix


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sshpass -p swordfish ssh -p 2222 host", "sshpass -p # ssh -p 2222 host"),
        ("mysql -p'two words' shop", "mysql -p'#' shop"),
        ("curl -u ann:swordfish x && docker run -u 1000:1001 y", "curl -u ann:# x && docker run -u 1000:1001 y"),
        ('user, password = "robert", "swordfish"', 'user, password = "robert", "#"'),
        ("<a><password>swordfish</password></a>", "<a><password>#</password></a>"),
        ("CREATE USER a IDENTIFIED BY 'swordfish';", "CREATE USER a IDENTIFIED BY '#';"),
        ("printf 'password=swordfish\\nhost=a'", "printf 'password=#\\nhost=a'"),
    ],
)
def test_nothing_but_the_password_goes(text, expected):
    assert secrets.redact(text) == expected.replace("#", "[redacted: password]")


def test_redaction_holds_in_any_company_and_is_final():
    rng = random.Random(5)
    for text, value in SECRETS[:-1]:
        once = secrets.redact(
            "\n".join([rng.choice(HARMLESS), text.format(value), "", "Also, " + rng.choice(HARMLESS)])
        )
        assert text.format(value) not in once and secrets.redact(once) == once


def test_redacting_spliced_samples_twice_changes_nothing():
    rng = random.Random(6)
    samples = [*HARMLESS, *(text.format(value) for text, value in SECRETS)]
    for _ in range(3000):
        pieces = [sample[rng.choice([0, rng.randrange(len(sample))]) :] for sample in rng.sample(samples, 4)]
        once = secrets.redact(rng.choice(["", " ", "=", ": ", "'"]).join(pieces))
        assert secrets.redact(once) == once


def test_the_history_keeps_code_and_drops_passwords(user):
    code = "Change it to unwrap(userPrivateKey: Uint8Array) and print the `password=` field as `git` does."
    transcript = Transcript(user).typed(code + " Log in with sshpass -p swordfish ssh host").said("Yes")
    user.run("import", transcript.path)
    found = user.run("search", "unwrap").stdout
    assert code in found and "sshpass -p [redacted: password]" in found


@pytest.mark.skipif(not sessions.paths(), reason="there are no sessions in ../shared/sessions")
@pytest.mark.bench
def test_no_redaction_in_real_sessions_is_wrong():
    tally = rates.in_sessions(sessions.paths())
    assert tally["redactions"] and not tally["wrong"]

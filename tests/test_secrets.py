import random

from bench import secrets as rates
from cairn import secrets
from tests.secret_samples import HARMLESS, SECRETS


def test_only_a_secret_without_any_cue_is_missed():
    assert rates.missed() == ["sign with {}"]


def test_no_harmless_text_is_refused():
    assert rates.refused() == []


def test_redaction_holds_in_any_company_and_is_final():
    rng = random.Random(5)
    for text, value in SECRETS[:-1]:
        once = secrets.redact(
            "\n".join([rng.choice(HARMLESS), text.format(value), "", "Also, " + rng.choice(HARMLESS)])
        )
        assert text.format(value) not in once and secrets.redact(once) == once

"""Both error rates of the secret patterns, on the lists in tests/secret_samples.py."""

from cairn import secrets
from tests.secret_samples import HARMLESS, SECRETS


def missed():
    return [text for text, value in SECRETS if value in secrets.redact(text.format(value))]


def refused():
    return [text for text in HARMLESS if secrets.find(text)]


if __name__ == "__main__":
    print(f"secrets missed: {len(missed())} of {len(SECRETS)}", *missed(), sep="\n    ")
    print(f"harmless texts refused: {len(refused())} of {len(HARMLESS)}", *refused(), sep="\n    ")

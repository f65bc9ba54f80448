"""Every parser takes its valid sample, and meets a mutated one with a result or a refusal, never a crash."""

import random

from bench import fuzz
from cairn.errors import CairnError

ROUNDS = 100
STRICT = {"JSON brief", "YAML brief", "export"}  # the others make the best of whatever they get


def complaints(parse, valid):
    rng = random.Random(1)
    found = []
    for _ in range(ROUNDS):
        try:
            parse(fuzz.mutated(valid, rng))
        except CairnError as error:
            found.append(str(error))
    return found


def test_mutated_input_is_read_or_refused_with_a_reason():
    refusing = set()
    with fuzz.throwaway_user() as user:
        for name, (parse, valid) in fuzz.targets(user).items():
            parse(valid)
            refusals = complaints(parse, valid)
            assert len(refusals) < ROUNDS, f"no mutation of {name} gets past the first check"
            assert all(refusals), name
            if refusals:
                refusing.add(name)
    assert refusing == STRICT

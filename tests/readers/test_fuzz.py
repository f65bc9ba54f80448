"""Every parser takes its valid sample, and meets a mutated one with a result or a refusal, never a crash."""

import random

from bench import fuzz
from cairn.base.errors import CairnError

ROUNDS = 25  # bench.fuzz runs more
STRICT = {"JSON brief", "YAML brief", "export"}  # the others make the best of whatever they get


def complaints(parse, valid, rounds):
    rng = random.Random(1)
    found = []
    for _ in range(rounds):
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
            rounds = 4 * ROUNDS if name in STRICT else ROUNDS  # few mutations leave those valid
            refusals = complaints(parse, valid, rounds)
            assert len(refusals) < rounds, f"no mutation of {name} gets past the first check"
            assert all(refusals), name
            if refusals:
                refusing.add(name)
    assert refusing == STRICT

from bench import fuzz


def test_no_parser_crashes_on_mutated_input():
    with fuzz.throwaway_user() as user:
        survived = [fuzz.shake(parse, valid, 100) for parse, valid in fuzz.targets(user).values()]
    assert survived == [100] * 15

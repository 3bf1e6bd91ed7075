from senselens.progress import listening, progress


def test_a_listener_hears_inner_bars_as_part_of_the_outer_one():
    heard = []
    with listening(lambda *step: heard.append(step)), progress("Reading", 10) as advance:
        with progress(None, 40) as inner:
            inner(20)
            inner(20)
        advance(10)
    assert heard == [("Reading", 5, 10), ("Reading", 10, 10), ("Reading", 10, 10)]

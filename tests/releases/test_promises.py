import pin


def test_every_command_name_and_route_that_was_released_is_still_there_and_the_rest_is_pinned():
    now, pinned = pin.promises(), pin.pinned()
    assert sorted(pinned - now) == [], "Programs rely on these. Keep them, and add beside them."
    assert sorted(now - pinned) == [], "If these are to be kept for good, run scripts/pin.py."

import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.home.commissioning import Calibration, Check, Commissioning

TODAY = Calibration(settings="today", enrolled=True)


def checked(*places, **more):
    commissioning = Commissioning()
    for place in places:
        commissioning.add(Check(**{"place": place, "found": True, "margin": 0.1, "settings": "today"} | more))
    return commissioning


def test_one_place_is_one_place_however_it_is_typed():
    commissioning = checked("Bedside", "bedside ", "BED  side", "bed\N{NO-BREAK SPACE}side", "Küche", "Ku\u0308che")
    assert len(commissioning.checks) == 3
    commissioning.remove(" KÜCHE")
    assert len(commissioning.checks) == 2


@pytest.mark.parametrize(("via", "passes"), [("phone", True), ("MQTT", True), ("page", False), ("command line", False)])
def test_only_someone_whom_the_alarm_reached_passes_the_test(via, passes):
    (commissioning := checked("rug")).test_answered("Anna", via)
    assert commissioning.verdict(TODAY)[0] == passes


def test_what_0_1_0_stored_is_kept_and_proves_nothing():
    stored = {"checks": [{"place": "rug", "found": True, "margin": 0.1}], "test_answered_by": "page", "listened_s": 9}
    commissioning = Commissioning.model_validate(stored)
    assert not commissioning.test_passed
    assert [commissioning.checks[0].coverage(each) for each in (TODAY, Calibration())] == ["unknown"] * 2
    assert [commissioning.rescore({}, TODAY, threshold=0.6, sure=0.7) for _ in range(2)] == [["rug"], []]


@given(st.lists(st.floats(0, 1), min_size=1), st.floats(0, 0.1))
def test_coverage_follows_each_rescoring_and_each_loss_is_told_once(scores, doubt):
    commissioning, was_found = checked("Rug", doubt=doubt), True
    for number, score in enumerate(scores):
        calibration, found = Calibration(settings=str(number)), score - doubt >= 0.6
        assert commissioning.checks[0].coverage(calibration) in ("unknown", "missed")
        lost = commissioning.rescore({"rug": score}, calibration, threshold=0.6, sure=0.7)
        assert lost == ["Rug"] * (was_found and not found)
        expected = "covered" if score - doubt >= 0.7 else "narrow" if found else "missed"
        assert commissioning.checks[0].coverage(calibration) == expected
        was_found = found

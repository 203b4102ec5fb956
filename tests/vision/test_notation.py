import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.vision.notation import spellings, value_of
from bot.vision.samples import SampleError


@pytest.mark.parametrize(
    ("label", "value"),
    [
        *[("007", 7), ("3,456", 3456), ("1.234.567", 1234567), ("12,5", 12.5), ("1 200", 1200), ("1'200", 1200)],
        *[
            ("$1,200", 1200),
            ("-$5", -5),
            ("45%", 45),
            ("Hi-score: 9", 9),
            ("1:05", 65),
            ("1:00:01.5", 3601.5),
            (".5", 0.5),
        ],
    ],
)
def test_labels_as_shown(label, value):
    assert value_of(spellings([label])[0][0]) == value


@pytest.mark.parametrize("text", ["", "1,23", "1:5", "1:75", "1.2.3", "4-", "--4"])
def test_malformed_text_has_no_value(text):
    assert value_of(text) is None


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**9), 10**9) | st.integers(-(10**6), 10**6).map(lambda cents: cents / 100))
def test_every_spelling_keeps_the_value(value):
    assert {value_of(way[0]) for way in spellings([value])} == {value}


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789,.:-+ x²٣") | st.floats())
def test_any_label_is_understood_or_refused(label):
    try:
        ways = spellings([1, label])
    except SampleError as error:
        assert error.index == 1
    else:
        assert value_of(ways[0][1]) is not None

import copy
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.web.calibration.toml_edits import edit_toml

TEXT = """\
# My game
format = 1

[window]
title = "Game"  # exact

# What it may press
[actions.move]
keys = [
    [],  # rest
    ["left"]
]
# jump is too risky

# The number at the top
[readers.score]  # yellow
rect = [1, 2, 3, 4]
samples = { "a.png" = 1 }

# Red words
[screens.over]
rect = [1, 2, 3, 4]

# Blue words
[screens.menu]
do = [{ key = "a" }, { wait = 1 }]

# Points
[[reward]]
reader = "score"

# Dying
[[reward]]
screen = "over"
"""
COMMENTS = [line[line.index("#") :] for line in TEXT.splitlines() if "#" in line]


def test_no_change_changes_nothing():
    assert edit_toml(TEXT, []) == TEXT


def test_a_changed_value_keeps_its_comment():
    assert edit_toml(TEXT, [(["window", "title"], "Other")]) == TEXT.replace('"Game"', '"Other"')


def test_new_keys_and_tables_go_where_a_person_would_put_them():
    changes = [(["window", "size"], [4, 3]), (["view", "rate"], 30), (["actions", "fire"], {"keys": [["space"]]})]
    text = edit_toml(TEXT, changes)
    assert "size = [4, 3]\n\n[view]\nrate = 30\n\n# What it may press\n[actions.move]" in text
    assert '# jump is too risky\n\n[actions.fire]\nkeys = [["space"]]\n\n# The number at the top\n' in text


def test_a_removed_table_takes_its_own_comment_and_no_other():
    text = edit_toml(TEXT, [(["screens", "over"], None), (["reward", 0], None)])
    assert [comment for comment in COMMENTS if comment not in text] == ["# Red words", "# Points"]
    assert "# Blue words\n[screens.menu]" in text
    assert "# Dying\n[[reward]]" in text


def test_a_screen_moves_to_the_front_with_its_comment():
    text = edit_toml(TEXT, [], first_screen="menu")
    assert list(tomllib.loads(text)["screens"]) == ["menu", "over"]
    assert "# Blue words\n[screens.menu]" in text


def test_inline_tables_and_dotted_keys_can_be_edited():
    text = 'format = 1\nwindow.title = "G"\nactions = { move = { keys = ["a"] } }\n'
    values = tomllib.loads(edit_toml(text, [(["window", "size"], [4, 3]), (["actions", "up"], {"keys": ["w"]})]))
    assert values["window"] == {"title": "G", "size": [4, 3]}
    assert values["actions"] == {"move": {"keys": ["a"]}, "up": {"keys": ["w"]}}


words = st.text(st.sampled_from("a1 .#[]=\"'\\\n\x85é\u2028"), min_size=1, max_size=8)
paths = st.one_of(
    st.sampled_from([["window", "title"], ["view", "crop"], ["episode", "restart"], ["screens", "over", "rect"]]),
    words.map(lambda name: ["screens", f"x{name}", "images"]),
    words.map(lambda name: ["readers", "score", "samples", name]),
)
values = st.one_of(words, st.integers(-9, 9), st.lists(st.dictionaries(words, words, max_size=2), max_size=2))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(paths, values), max_size=4))
def test_any_edits_give_the_values_asked_for_and_keep_every_comment(changes):
    text, expected = TEXT, tomllib.loads(TEXT)
    for path, value in changes:
        text, table = edit_toml(text, [(path, value)]), expected
        for key in path[:-1]:
            table = table.setdefault(key, {})
        table[path[-1]] = copy.deepcopy(value)
    assert tomllib.loads(text) == expected
    assert all(comment in text for comment in COMMENTS)
    assert "#@" not in text

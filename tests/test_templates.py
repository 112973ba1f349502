from canary.base.templates import fill


def test_a_value_is_never_read_as_a_template():
    values = {"text": "{event} {text}", "event": "Stop"}
    assert fill(["{text}", "{event}: {text}"], values) == ["{event} {text}", "Stop: {event} {text}"]


def test_other_braces_are_left_alone():
    assert fill('{"a": {{home}} ${HOME} {} {home', {"home": "/h"}) == '{"a": {/h} ${HOME} {} {home'


def test_keys_are_filled_and_a_whole_placeholder_takes_any_value():
    assert fill({"{key}": "{input}", "n": 1}, {"key": "k", "input": [2]}) == {"k": [2], "n": 1}

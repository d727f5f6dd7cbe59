import tracemalloc

import pytest
from jinja2 import StrictUndefined

from lineal.clients.dbt.jinja import Sandbox

TWICE = "{% set n = namespace(x='ab') %}{% for _ in range(60) %}STEP{% endfor %}"


def rendered(text):
    return Sandbox(StrictUndefined).template(text).render()


@pytest.mark.parametrize(
    "text",
    [
        TWICE.replace("STEP", "{% set n.x = n.x ~ n.x %}"),
        TWICE.replace("STEP", "{% set n.x = n.x + n.x %}"),
        TWICE.replace("STEP", "{% set n.x = [n.x, n.x] | join %}"),
        TWICE.replace("STEP", "{% set n.x = '{0}{0}'.format(n.x) %}"),
        TWICE.replace("STEP", "{% set y %}{{ n.x }}{{ n.x }}{% endset %}{% set n.x = y %}"),
        TWICE.replace("STEP", "{% set n.x = n.x | replace('a', n.x) %}"),
        "{{ 'a' | center(2000000000) }}",
        "{{ 'a'.ljust(2000000000) }}",
    ],
)
def test_a_template_that_would_fill_the_memory_fails_first(text):
    tracemalloc.start()
    try:
        with pytest.raises(OverflowError, match="steps"):
            rendered(text)
        assert tracemalloc.get_traced_memory()[1] < 1 << 29
    finally:
        tracemalloc.stop()


def test_usual_work_on_text_is_as_jinja_does_it():
    text = "{{ (['a', 'b'] + ['c']) | map('upper') | join(', ') ~ '!' | indent(2) }}{{ 1 + 2 }}{{ none }}"
    assert rendered(text) == "A, B, C!3None"

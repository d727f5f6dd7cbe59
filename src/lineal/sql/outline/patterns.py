"""The ways to choose columns by name, each as a regular expression. Empty: it cannot be told."""

import re

from sqlglot import exp

NAME_TESTS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob, exp.RegexpLike, exp.RegexpFullMatch)


def like_pattern(pattern: str) -> str:
    return "^" + "".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in pattern) + "$"


def pattern_of(test: exp.Expr) -> str:
    """A test of a name against a constant."""
    if not isinstance(test, NAME_TESTS) or not test.expression.is_string:
        return ""
    text = test.expression.name
    if isinstance(test, exp.Glob):
        text = like_pattern(text.replace("*", "%").replace("?", "_"))
    elif isinstance(test, (exp.Like, exp.ILike)):
        text = f"(?i:{like_pattern(text)})" if isinstance(test, exp.ILike) else like_pattern(text)
    elif not isinstance(test, exp.RegexpLike):
        text = f"^(?:{text})$"
    return f"^(?!{text})" if test.args.get("negate") else text


def chosen_by(argument: exp.Expr) -> str:
    """What the argument of COLUMNS chooses."""
    if argument.is_string:
        return argument.name
    if isinstance(argument, exp.Array) and all(name.is_string for name in argument.expressions):
        return f"(?i)^({'|'.join(re.escape(name.name) for name in argument.expressions)})$"
    return pattern_of(argument.this) if isinstance(argument, exp.Lambda) else ""

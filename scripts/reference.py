"""Write the generated parts of the docs, from the code: .venv/bin/python scripts/reference.py"""

import inspect
import textwrap
from pathlib import Path

import surface

import lineal

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- scripts/reference.py writes what follows. -->\n"


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def parameter(one):
    if one.param_type_name == "argument":
        word = f"{one.metavar}{' ...' * (one.nargs == -1)}"
    else:
        value = "|".join(getattr(one.type, "choices", ())) or one.metavar
        word = ", ".join(one.opts) + f" {value}" * (not one.is_flag)
    notes = [
        one.help,
        "It may be repeated." * one.multiple,
        "It is required." * (one.required and one.param_type_name == "option"),
        f"By default, `{one.default}`." * (str(one.default) not in ("None", "False", "")),
        f"Or `{one.envvar}`." * bool(one.envvar),
    ]
    return f"| `{cell(word)}` | {cell(' '.join(notes))} |"


def command_reference():
    for words, command in surface.commands():
        listed = [one for one in command.params if one.name != "json"]
        arguments = [
            (one.metavar + " ..." * (one.nargs == -1), one.required)
            for one in listed
            if one.param_type_name == "argument"
        ]
        usage = " ".join([words, *(word if must else f"[{word}]" for word, must in arguments)])
        yield f"## `{usage}`\n\n{inspect.cleandoc(command.help)}"
        if listed:
            yield "\n".join(["| | |", "| --- | --- |", *map(parameter, listed)])


def signature(name, function):
    parts, is_named = [], False
    for one in inspect.signature(function).parameters.values():
        if one.name == "self":
            continue
        if one.kind is one.KEYWORD_ONLY and not is_named:
            parts.append("*")
        is_named |= one.kind in (one.KEYWORD_ONLY, one.VAR_POSITIONAL)
        default = f" = {one.default!r}" * (one.default is not one.empty)
        star = "*" * (one.kind is one.VAR_POSITIONAL)
        parts.append(f"{star}{one.name}: {surface.spelled(one.annotation)}{default}")
    result = surface.spelled(function.__annotations__.get("return"))
    # It is broken only between parameters.
    text = " ".join(f"{part},".replace(" ", "\0") for part in parts).removesuffix(",")
    text = f"{name}({text})" + f" -> {result}".replace(" ", "\0") * (name != "Workspace")
    lines = textwrap.wrap(
        text, 100, subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
    )
    return "```python\n" + "\n".join(lines).replace("\0", " ") + "\n```"


def types(kinds):
    rows = ["| type | members |", "| --- | --- |"]
    for name, kind in kinds.items():
        listed = (
            f"`{member}()`" if inspect.isfunction(of) else f"`{member}: {surface.spelled(of)}`"
            for member, of in surface.members(kind).items()
        )
        rows.append(f"| {name} | {cell(', '.join(listed))} |")
    return "\n".join(rows)


def python_reference():
    yield "## Workspace"
    yield signature("Workspace", lineal.Workspace.__init__)
    yield inspect.getdoc(lineal.Workspace)
    for name, method in surface.methods().items():
        yield f"### {name}\n\n{signature(name, method)}\n\n{inspect.getdoc(method)}"
    results, added = surface.results(), surface.extensions()
    yield f"## Results\n\n{types(results)}"
    own = {
        name: one for name, one in added.items() if isinstance(one, type) and name not in results
    }
    shared = ", ".join(f"`{name}`" for name in added if name in results)
    yield "## lineal.extend"
    yield f"For [a source of your own](extending.md). It has {shared}, as above, and:"
    yield types(own)
    yield from (
        f"{signature(k, v)}\n\n{inspect.getdoc(v)}"
        for k, v in added.items()
        if inspect.isfunction(v)
    )


def pages():
    """What each should hold."""
    for name, parts in (("options.md", command_reference), ("python.md", python_reference)):
        written = (DOCS / name).read_text().partition(MARK)[0]
        yield DOCS / name, written + MARK + "".join(f"\n{part}\n" for part in parts())


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text)

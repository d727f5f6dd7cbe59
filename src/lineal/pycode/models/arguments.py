"""What a script is started with: its arguments and its environment."""

from lineal.pycode.machine import Call, Machine, Model
from lineal.pycode.values import (
    MISSING,
    Class,
    Default,
    DefaultNumber,
    External,
    Function,
    Handle,
    Instance,
    Names,
    Unknown,
    Value,
    as_text,
)


def value(machine: Machine, name: str) -> Value:
    """Of a library's variable. MISSING, if it is none of these."""
    launch = machine.launch
    if name == "sys.path":
        return machine.shared["sys", "path"]
    if name == "sys.argv":
        return Unknown("sys.argv") if launch.arguments is None else [launch.path, *launch.arguments]
    return "/" if name in ("os.sep", "os.path.sep") else MISSING


def as_default(value: Value, name: str) -> Value:
    if type(value) is int:
        return DefaultNumber(value)
    return Default(value, name) if isinstance(value, str) else value


def _getenv(call: Call) -> Value:
    name, default = as_text(call.get(0, "key")), call.get(1, "default")
    found = call.machine.shared.get(("environment", name), as_default(default, name))
    call.machine.risks += found is None
    return Unknown(name, absent=True) if found is None else found


def _setdefault(call: Call) -> Value:
    key = "environment", as_text(call.get(0))
    call.machine.store(call.machine.shared, key, found := _getenv(call))
    return found


def _parser(call: Call) -> Value:
    parser, machine = call.receiver, call.machine
    if call.name == "add_argument":
        parser.state["options"].append(([as_text(one) for one in call.args], call.kwargs))
    if call.name not in ("parse_args", "parse_known_args"):
        return parser
    given = call.get(0, "args")
    if isinstance(given, (list, tuple)):
        given = [as_text(one) for one in given]
    found = _parse(
        machine, parser.state["options"], given if type(given) is list else machine.launch.arguments
    )
    made = Instance(Class("Namespace"), found)
    return made if call.name == "parse_args" else (made, Unknown())


def _parse(
    machine: Machine,
    options: list[tuple[list[str], Names]],
    given: list[str] | tuple[str, ...] | None,
) -> Names:
    flags: dict[str, list[str]] = {}
    plain = taking = list[str]()
    by_flag = {flag: more for names, more in options for flag in names}
    for word in given or ():
        if word[:1] == "-" and not word[1:2].isdigit():
            flag, equals, rest = word.partition("=")
            more = by_flag.get(flag, {})
            earlier = flags.get(flag, []) if more.get("action") == "append" else []
            flags[flag] = earlier + [rest] * bool(equals)
            taking = (
                plain if equals or str(more.get("action")).startswith("store_") else flags[flag]
            )
            takes_many = more.get("nargs") in ("*", "+")
        else:
            taking.append(word)
            taking = taking if taking is plain or takes_many else plain
    found: Names = {}
    for names, more in (option for option in options if option[0]):
        name = next((one for one in names if one.startswith("--")), names[0])
        key = (
            more["dest"]
            if isinstance(more.get("dest"), str)
            else name.lstrip("-").replace("-", "_")
        )
        is_many = more.get("nargs") in ("*", "+") or more.get("action") == "append"
        words = next((flags[flag] for flag in names if flag in flags), None)
        if name[:1] != "-" and plain:
            words, plain = (plain, []) if is_many else (plain[:1], plain[1:])
        if more.get("action") in ("store_true", "store_false"):
            is_on = (words is not None) == (more["action"] == "store_true")
            found[key] = Unknown(key) if given is None else is_on
        elif words:
            found[key] = words if is_many else words[0]
        elif more.get("default") is not None:
            found[key] = as_default(more["default"], key) if given is None else more["default"]
        else:
            found[key] = Unknown(key, absent=True)
        if isinstance(found[key], str):
            found[key] = _converted(machine, more.get("type"), found[key])
    return found


def _converted(machine: Machine, kind: Value, text: str) -> Value:
    is_known = type(kind) is External and kind.name in ("int", "json.loads", "pathlib.Path")
    return machine.call(kind, (text,)) if is_known or type(kind) is Function else text


def _option(call: Call) -> Value:
    names = [as_text(one) for one in call.args]
    more = call.kwargs | ({"action": "store_true"} if call.kwargs.get("is_flag") is True else {})
    if names[1:] and names[-1][:1] != "-":
        more["dest"] = names.pop()
    return Handle("option", _parse(call.machine, [(names, more)], call.machine.launch.arguments))


def with_option(machine: Machine, option: Handle, function: Value) -> Value:
    """Click calls a command with its options."""
    if isinstance(function, Function):
        function.defaults |= option.state
    return function


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("os.getenv", "os.environ.get"), _getenv),
    "os.environ.setdefault": _setdefault,
    "argparse.ArgumentParser": lambda _: Handle("parser", {"options": []}),
    "click.option": _option,
}
HANDLES: dict[str, Model] = {"parser": _parser}

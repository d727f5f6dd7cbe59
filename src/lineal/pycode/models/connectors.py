"""What Spark reads and writes in other systems, which its options name."""

from lineal.pycode import data
from lineal.pycode.holes import has_hole
from lineal.pycode.machine import Machine
from lineal.pycode.sql.running import read_database
from lineal.pycode.sql.systems import HOST, system_of
from lineal.pycode.trace import Place
from lineal.pycode.values import Names, Unknown, Value, as_text

_NO_DATA = frozenset("noop console rate rate-micro-batch socket".split())


def read_by_options(machine: Machine, options: Names) -> Value:
    if (source := _first(options, "query", "dbtable", "table")) is not None:
        return read_database(machine, system_of(options.get("url")), source)
    if "subscribe" in options:
        topics = as_text(options["subscribe"]).split(",")
        places = [_topic(machine, topic, options, "read") for topic in topics]
        return Unknown("", machine.sources([data.read(machine, place) for place in places]))
    return data.read(machine, _unnamed(machine, options, "read"))


def write_by_options(machine: Machine, options: Names, frame: Unknown) -> None:
    if as_text(options.get("format")) == "memory":
        data.set_view(machine, data.parts_of(options.get("queryname")), frame)
        return
    if (table := _first(options, "dbtable", "table")) is not None:
        place = data.table(machine, data.parts_of(table), "write", system_of(options.get("url")))
    elif "topic" in options:
        place = _topic(machine, as_text(options["topic"]), options, "write")
    else:
        place = _unnamed(machine, options, "write")
    data.write(machine, place, frame.sources)


def _first(options: Names, *keys: str) -> Value:
    return next((options[key] for key in keys if key in options), None)


def _topic(machine: Machine, name: str, options: Names, verb: data.Verb) -> Place | None:
    if has_hole(name) or not name.strip():
        return data.missed(machine, verb, "topic", name)
    server = as_text(options.get("kafka.bootstrap.servers", "")).partition(",")[0]
    return Place(
        "topic", (name.strip(),), f"kafka://{server}" if HOST.fullmatch(server) else "kafka"
    )


def _unnamed(machine: Machine, options: Names, verb: data.Verb) -> Place | None:
    format = as_text(options.get("format", "")).lower()
    return None if format in _NO_DATA else data.missed(machine, verb, f"{format} data".strip(), "")

"""Render a project's Jinja in a sandbox, and note where only dbt would know the answer."""

import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, ClassVar

from jinja2 import TemplateError, Undefined, nodes

from lineal.clients.dbt.jinja import Sandbox
from lineal.clients.dbt.manifest import Macro, Node
from lineal.clients.dbt.profile import Target
from lineal.model.names import Name
from lineal.model.secrets import is_secret_variable
from lineal.sources.dbt.models import UNPLACED
from lineal.sources.dbt.sketch.macros import DBT, DBT_UTILS, StandIn
from lineal.sql.essence import INLINED

_MACRO_NAME = re.compile(r"(macro\s+)\w+")
_REQUIRED = object()


@dataclass(frozen=True, slots=True)
class Call:
    """Of `ref` or `source`."""

    function: str
    names: tuple[str, ...]
    version: str = ""

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(repr, self.names))})"

    def may_name(self, node: Node) -> bool:
        if self.function == "source":
            return self.names == (node.source_name, node.name)
        is_named = self.names in ((node.name,), (node.package_name, node.name))
        version = self.version or str(node.latest_version)
        return is_named and not node.source_name and str(node.version) == version


@dataclass(slots=True)
class Rendered:
    """`text` is not to be relied on if there are `doubts`: the names of what was not known."""

    text: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


class _Relation:
    def __init__(self, name: Name, quote: str) -> None:
        self.database, self.schema, self.identifier = ("", "", *name)[-3:]
        self.name = self.table = self.identifier
        parts = name if name[1:] or name[0].startswith(INLINED) else (UNPLACED, *name)
        self._sql = ".".join(f"{quote}{part}{quote}" for part in parts)

    def __str__(self) -> str:
        return self._sql

    def render(self) -> str:
        return self._sql


class _Unknown(Undefined):
    """Rendering goes on past it, since a `ref` may follow."""

    __slots__ = ()
    note: ClassVar[Callable[[str], None]]

    def __getattr__(self, name: str) -> "_Unknown":
        # Jinja asks for these before each call.
        if name.startswith(("__", "unsafe_callable", "alters_data", "jinja_")):
            raise AttributeError(name)
        return type(self)(name=f"{self._undefined_name}.{name}")

    def _use(self) -> "_Unknown":
        # A key that a dictionary lacks, or an argument that was left out, is undefined in dbt too.
        if not (self._undefined_hint or isinstance(self._undefined_obj, dict)):
            holder = getattr(self._undefined_obj, "__name__", None)
            type(self).note(".".join(filter(None, (holder, self._undefined_name))))
        return self

    def _result(self, *_: Any, **__: Any) -> Any:
        return self._use()

    __call__ = __getitem__ = __add__ = __radd__ = __sub__ = __rsub__ = _result

    def __str__(self) -> str:
        self._use()
        return ""

    def __bool__(self) -> bool:
        self._use()
        return False

    def __len__(self) -> int:
        self._use()
        return 0

    def __iter__(self) -> Iterator[Any]:
        self._use()
        return iter(())

    def __eq__(self, other: object) -> bool:
        return self._use() is other

    __hash__ = Undefined.__hash__


class _Returned(Exception):
    """dbt's `return` ends a macro with a value that need not be text."""


def _return(value: object) -> None:
    raise _Returned(value)


class _Config:
    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __call__(self, *given: Mapping[str, Any], **named: Any) -> str:
        self._values.update(*given, **named)
        return ""

    def get(self, name: str, default: object = None) -> object:
        return self._values.get(name, default)


class Renderer:
    """`variables` are by package, the project's own first; None where they are not known."""

    def __init__(
        self,
        macros: Iterable[Macro],
        variables: Mapping[str, dict[str, Any] | None],
        target: Target,
    ) -> None:
        self._variables, self._target = variables, target
        self._root = self._package = next(iter(variables))
        self._quote = "`" if target.type in ("bigquery", "databricks", "spark", "mysql") else '"'
        self._now = Rendered()
        self._find: Callable[[Call], Node | None] = lambda _: None
        self._unknown = type("Unknown", (_Unknown,), {"note": self._doubt})
        self._jinja = Sandbox(self._unknown)
        self._template, self._loaded = cache(self._jinja.template), cache(self._load)
        self._macros: dict[str, dict[str, StandIn]] = {"dbt": DBT, "dbt_utils": {**DBT_UTILS}}
        for macro in macros:
            call = partial(self._call, macro.package_name, macro.macro_sql)
            # A stand-in outranks the installed macro, which may ask the warehouse.
            self._macros.setdefault(macro.package_name, {}).setdefault(macro.name, call)
        self._names = self._built_in()
        # A table's name does without what is not known of the target, and a model's SQL cannot.
        parts = {**target._asdict(), "project": target.database, "dataset": target.schema}
        self._for_names = SimpleNamespace(**parts)
        self._for_sql = _holder("target", **{key: part for key, part in parts.items() if part})

    def render(
        self,
        text: str,
        package: str,
        this: Name = (),
        find: Callable[[Call], Node | None] = lambda _: None,
    ) -> Rendered:
        """`find` gives the node that a call stands for."""
        now = self._now = Rendered()
        self._package, self._find = package, find
        self._jinja.start()
        self._names["target"] = self._for_sql if this else self._for_names
        self._names["config"] = _Config(now.config)
        self._names["this"] = _Relation(this, self._quote) if this else self._unknown(name="this")
        try:
            now.text = self._filled(text)
        # A template can raise whatever Python can.
        except Exception:
            now.doubts = now.doubts or ["dbt's own Jinja"]
        if now.doubts:
            now.calls += self._written_calls(text)
        return now

    def setting(self, value: Any, package: str) -> Any:
        """A value from YAML; None if it cannot be worked out."""
        if not isinstance(value, str) or "{" not in value:
            return value
        found = self.render(value, package)
        text = found.text.strip()
        return None if found.doubts else {"true": True, "false": False}.get(text.lower(), text)

    def name_by(self, macro: str, custom: object, node: Mapping[str, Any]) -> str | None:
        """What the project's `generate_..._name` gives; None if it has none, or that is unclear."""
        self._now, self._package = Rendered(), self._root
        self._jinja.start()
        self._names["target"] = self._for_names
        with suppress(Exception):
            name = str(self._macros[self._root][macro](custom, node)).strip()
            return None if self._now.doubts else name
        return None

    def _built_in(self) -> dict[str, Any]:
        target = self._target
        names: dict[str, Any] = {**self._jinja.globals, **DBT}
        for package, macros in self._macros.items():
            names[package] = _holder(package, **macros)
        return names | {
            "ref": partial(self._relation, "ref"),
            "source": partial(self._relation, "source"),
            "var": self._var,
            "env_var": self._env_var,
            "return": _return,
            "is_incremental": lambda: False,
            "should_full_refresh": lambda: False,
            "log": lambda *_, **__: "",
            "print": lambda *_: "",
            "zip": zip,
            "run_started_at": datetime.now(UTC),
            "invocation_id": "",
            "modules": _holder(
                "modules",
                datetime=_holder("datetime", date=date, datetime=datetime, timedelta=timedelta),
            ),
            "adapter": _holder(
                "adapter",
                dispatch=self._dispatch,
                type=lambda: target.type,
                quote=lambda name: f"{self._quote}{name}{self._quote}",
            ),
            "api": SimpleNamespace(Column=SimpleNamespace(translate_type=lambda type: type)),
        }

    def _scope(self, package: str) -> Any:
        return ChainMap(
            self._macros.get(package, {}), self._macros.get(self._root, {}), self._names
        )

    def _filled(self, text: str) -> str:
        template = self._template(text)
        context = template.new_context(self._scope(self._package), shared=True)
        return "".join(template.root_render_func(context))

    def _load(self, package: str, text: str) -> Any:
        # Under its own name it would hide itself from its scope, through which `return` works.
        template = self._jinja.template(_MACRO_NAME.sub(r"\1loaded", text, count=1))
        return template.make_module(self._scope(package), shared=True).__dict__["loaded"]

    def _call(self, package: str, text: str, /, *given: Any, **named: Any) -> Any:
        try:
            return self._loaded(package, text)(*given, **named)
        except _Returned as returned:
            return returned.args[0]

    def _dispatch(self, macro_name: str, macro_namespace: str = "") -> Any:
        for package in (self._root, macro_namespace):
            for prefix in (self._target.type, "default"):
                if macro := self._macros.get(package, {}).get(f"{prefix}__{macro_name}"):
                    return macro
        return DBT.get(macro_name) or self._unknown(name=macro_name)

    def _relation(self, function: str, *names: object, **named: object) -> object:
        call = _call_of(function, names, named)
        self._now.calls += [call] * all(call.names)
        node = self._find(call)
        if node is None:
            return self._unknown(name=str(call))
        is_inlined = node.materialized == "ephemeral"
        return _Relation((INLINED + node.name,) if is_inlined else node.table, self._quote)

    def _var(self, name: str, default: object = _REQUIRED) -> object:
        values = self._variables.get(self._package)
        value = _REQUIRED if values is None else values.get(name, default)
        if isinstance(value, str) and "{{" in value:
            return self._filled(value)
        return self._unknown(name=f"var('{name}')") if value is _REQUIRED else value

    def _env_var(self, var: str, default: object = _REQUIRED) -> object:
        value = _REQUIRED if is_secret_variable(var) else os.environ.get(var, default)
        return self._unknown(name=f"env_var('{var}')") if value is _REQUIRED else value

    def _doubt(self, name: str) -> None:
        self._now.doubts.append(name)

    def _written_calls(self, text: str) -> Iterator[Call]:
        """Those in every branch, since it is not known which dbt takes."""
        with suppress(TemplateError, RecursionError):
            for call in self._jinja.parse(text).find_all(nodes.Call):
                function = call.node.name if isinstance(call.node, nodes.Name) else ""
                if function in ("ref", "source"):
                    with suppress(nodes.Impossible):
                        named = {one.key: one.value.as_const() for one in call.kwargs}
                        yield _call_of(function, [one.as_const() for one in call.args], named)


def _holder(name: str, /, **members: Any) -> SimpleNamespace:
    """It has a name, so that a doubt can say whose member was wanted."""
    return SimpleNamespace(**{**members, "__name__": name})


def _call_of(function: str, names: Iterable[object], named: Mapping[str, object]) -> Call:
    version = named.get("version", named.get("v", ""))
    others = (value for key, value in named.items() if key not in ("version", "v"))
    return Call(function, tuple(map(str, (*names, *others))), str(version))

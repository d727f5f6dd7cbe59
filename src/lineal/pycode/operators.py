"""Operators and subscripts, on values of which none is an Either."""

import ast
import operator
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from lineal.pycode.holes import has_hole
from lineal.pycode.machine import Machine
from lineal.pycode.strings import concatenate, percent
from lineal.pycode.values import (
    LONGEST_LIST,
    LONGEST_TEXT,
    MISSING,
    SCALARS,
    Class,
    Default,
    DefaultNumber,
    External,
    Handle,
    Instance,
    Unknown,
    Value,
    as_path,
    as_text,
    is_known,
)

_ARITHMETIC: dict[type, Callable[[Value, Value], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}
_ORDERS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_DEFAULTS = (Default, DefaultNumber)
_OPPOSITES = (ast.NotEq, ast.IsNot, ast.NotIn)
_TYPES = frozenset("str bool int float list tuple dict".split())
_LARGEST = 10**30
_LOOKUPS = {"os.environ": "os.getenv"}
# What Python raises for operands that do not suit each other.
MISUSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, re.error)


def binary(machine: Machine, op: type, left: Value, right: Value) -> Value:
    if op is ast.Mod and isinstance(left, str):
        return percent(machine, left, right)
    if op is ast.Add and (isinstance(left, str) or isinstance(right, str)):
        return concatenate(machine, [as_text(left), as_text(right)])
    if op is ast.Div and PurePosixPath in (type(left), type(right)):
        return as_path(left, right)
    if op is ast.Add and (isinstance(left, (list, tuple)) or isinstance(right, (list, tuple))):
        halves = machine.items(left), machine.items(right)
        whole = [*halves[0], *halves[1]]
        if len(whole) <= LONGEST_LIST:
            is_doubted = any(map(machine.is_doubted, halves))
            return (
                machine.doubt(whole)
                if is_doubted
                else tuple(whole)
                if type(left) is tuple
                else whole
            )
    elif op is ast.BitOr and type(left) is dict and type(right) is dict:
        return left | right
    elif type(left) is list and type(right) is list and is_known([left, right]):
        # A set is kept as a list.
        machine.spend(len(left) * len(right) // 500)
        if op is ast.BitOr:
            return left + [item for item in right if item not in left]
        is_open = machine.is_doubted(left) or machine.is_doubted(right)
        if op is ast.Sub and machine.is_doubted(right):
            return machine.doubt([*left])
        kept = [item for item in left if (item in right) == (op is ast.BitAnd)]
        return machine.doubt(kept) if is_open else kept
    elif op in _ARITHMETIC and is_known(left) and is_known(right) and _is_small(op, left, right):
        try:
            result = _ARITHMETIC[op](left, right)
            if not isinstance(result, (int, float, complex)) or abs(result) < _LARGEST:
                return result
        except MISUSE:
            pass
    return Unknown("", machine.sources((left, right)))


def _is_small(op: type, left: Value, right: Value) -> bool:
    if op is ast.Pow:
        return isinstance(right, (int, float)) and abs(right) <= 100
    for many, times in ((left, right), (right, left)) if op is ast.Mult else ():
        if isinstance(many, (str, list, tuple)) and isinstance(times, int):
            return len(many) * times <= (LONGEST_TEXT if isinstance(many, str) else LONGEST_LIST)
    return True


def compare(machine: Machine, op: type, left: Value, right: Value) -> Value:
    if op in _ORDERS:
        if all(is_known(one) and not isinstance(one, _DEFAULTS) for one in (left, right)):
            try:
                return _ORDERS[op](left, right)
            except MISUSE:
                pass
        return Unknown("", machine.sources((left, right)))
    found = (_holds if op in (ast.In, ast.NotIn) else _equal)(machine, left, right)
    if isinstance(found, bool):
        return found != (op in _OPPOSITES)
    sign = -1 if op in _OPPOSITES else 1
    return Unknown("", machine.sources((left, right)), decision=sign * found)


def _equal(machine: Machine, left: Value, right: Value) -> bool | int:
    """The answer, or else the number of a decision."""
    for one, other in ((left, right), (right, left)):
        if other is None and not isinstance(one, (Unknown, External)):
            return one is None
        if other is None and isinstance(one, Unknown) and one.relation:
            return False
        if type(one) is Default and other == "":
            return not one
        if isinstance(one, (*_DEFAULTS, Unknown)):
            return (
                machine.decision(one, other) if isinstance(other, SCALARS) else machine.decision()
            )
    if isinstance(left, (Instance, Class)) and isinstance(right, (Instance, Class)):
        is_enum = isinstance(left, Class) or left.of.is_enum
        return left is right or (False if is_enum else machine.decision())
    if all(type(one) is External and one.name in _TYPES for one in (left, right)):
        return bool(left == right)
    if all(is_known(one) and not machine.is_doubted(one) for one in (left, right)):
        return bool(left == right)
    return machine.decision()


def _holds(machine: Machine, item: Value, whole: Value) -> bool | int:
    if type(whole) is dict and type(item) is str and item in whole:
        if machine.absence(whole, item) is not None:
            return machine.decision()
        scope = machine.frame.scope
        if whole is scope.names or whole is scope.globals:
            return True
    if not any(isinstance(one, _DEFAULTS) for one in (item, whole)) and not machine.is_doubted(
        whole
    ):
        keys = list(whole) if isinstance(whole, dict) else whole
        if isinstance(keys, (str, list, tuple)) and is_known(item) and is_known(keys):
            try:
                return item in keys
            except MISUSE:
                pass
    return machine.decision()


def is_key(value: Value, depth: int = 2) -> bool:
    if type(value) is tuple:
        return depth > 0 and len(value) < 100 and all(is_key(one, depth - 1) for one in value)
    return isinstance(value, (Instance, Class, External, Handle)) or (
        isinstance(value, SCALARS) and is_known(value)
    )


def subscript(machine: Machine, value: Value, key: Value) -> Value:
    if type(value) is dict:
        if not is_key(key):
            return machine.one_of(list(value.values()), key, list(value))
        if key not in value and id(value) in machine.factories:
            machine.store(value, key, machine.call(machine.factories[id(value)][0], ()))
        machine.risks += key not in value or machine.absence(value, key) is not None
        return value[key] if key in value else Unknown(key if isinstance(key, str) else "")
    if isinstance(value, Instance):
        if (method := value.of.find("__getitem__")) is not MISSING:
            return machine.call(method, (value, key))
        if isinstance(key, str):
            return machine.attribute(value, key)
        value = machine.items(value)
    if isinstance(value, Class) and not value.is_enum:
        return value  # A generic class.
    if isinstance(value, Class) and isinstance(key, str):
        return machine.attribute(value, key)
    if isinstance(value, External) and value.name in _LOOKUPS:
        return machine.call(External(_LOOKUPS[value.name]), (key,))
    if isinstance(value, Handle) and value.kind == "ini":
        return subscript(machine, value.state, key)
    if isinstance(value, (list, tuple, range, str)) and isinstance(key, (int, slice)):
        # Where a hole ends is not known, nor how many items an unknown one stands for.
        is_open = machine.is_doubted(value) and any(type(one) is Unknown for one in value)
        if not (has_hole(value) if isinstance(value, str) else is_open and isinstance(key, int)):
            try:
                found = value[key]
                return machine.doubt(found) if is_open else found
            except MISUSE:
                machine.risks += 1
    elif isinstance(value, (list, tuple)) and type(key) is Unknown:
        return machine.one_of(value, key, range(len(value)))
    return Unknown("", machine.sources((value, key)))

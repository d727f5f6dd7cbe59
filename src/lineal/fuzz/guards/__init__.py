"""Which guards can notice each kind of fault, the simplest first."""

from collections.abc import Iterator

from lineal.fuzz.guards import tables, times, values
from lineal.fuzz.guards.base import Template
from lineal.fuzz.kinds import partner
from lineal.fuzz.profiles import Field, Table
from lineal.model.faults import Fault

_ABOVE = values.not_above(0.99, 2), values.not_above(0.9, 1.5)
_BELOW = values.not_below(0.01, 2), values.not_below(0.1, 2)
_SHORTER = values.not_shorter(0), values.not_shorter(0.25), values.not_shorter(0.5)
_PATTERNS = (
    values.keeps_having("@", "@"),
    values.keeps_having("digit", "[0-9]"),
    values.keeps_having("space", " "),
)
_FLAGS = values.not_too_often(False), values.not_too_often(True)
_GAPS = times.no_gaps(None), times.no_gaps(120), times.no_gaps(60)
_BY_DAYS, _BY_HOURS = times.follows_key(10 * 24), times.follows_key(2)

_BY_KIND: dict[str, tuple[Template, ...]] = {
    "scale_change": (*_ABOVE, *_BELOW, values.not_zero, values.keeps_spread),
    "stale_time": (
        times.near_other_time,
        _BY_DAYS,
        times.is_fresh,
        times.keeps_pace,
        times.no_crowded_day,
        _GAPS[0],
        times.never_goes_back,
    ),
    "null_surge": (values.not_null,),
    "duplicate_rows": (tables.has_unique_key, tables.no_copies),
    "duplicate_keys": (tables.unique,),
    "orphaned_keys": (tables.has_parent,),
    "dropped_column": (tables.keeps_columns,),
    "renamed_column": (tables.keeps_columns,),
    "changed_type": (tables.keeps_columns,),
    "missing_partition": (*_GAPS, times.no_thin_day, tables.no_holes_in_keys, tables.never_shrinks),
    "volume_drop": (tables.no_holes_in_keys, tables.never_shrinks),
    "sign_flip": (values.keeps_sign,),
    "new_category": (values.accepted_values,),
    "recased_category": (values.accepted_values,),
    "shifted_time_zone": (times.quiet_hours, times.near_other_time, _BY_HOURS),
    "truncated_text": (values.accepted_values, *_SHORTER),
}
_FLOODS: dict[str, tuple[Template, ...]] = {
    "amount": (_BELOW[0], values.not_zero, values.no_value_floods),
    "category": (values.accepted_values, *_FLAGS, values.no_value_floods),
    "time": (times.near_other_time, _BY_DAYS, times.not_at_epoch, values.no_value_floods),
}
_SWAPS: dict[str, tuple[Template, ...]] = {
    "amount": (*_ABOVE, *_BELOW, values.keeps_order),
    "category": (values.accepted_values, *_FLAGS),
    "foreign_key": (tables.has_parent, values.no_value_floods, values.stays_apart),
    "time": (times.near_other_time, values.keeps_order),
    "text": (*_SHORTER, values.not_longer, *_PATTERNS, values.stays_apart),
}

# These rest on what the table is now, so its past cannot bear them out.
TIMELESS = (tables.keeps_columns, times.is_fresh, times.keeps_pace)
# New values may come months apart, so a list must have held for half of the table's life.
LISTS = (values.accepted_values,)
# It stays quiet, but names a date and soon catches little: only for a fault that was really made.
LAST_RESORTS = (times.never_goes_back,)


def templates_for(table: Table, fault: Fault) -> Iterator[tuple[Template, Field]]:
    field = table.field(fault.column) or table.fields[0]
    if fault.kind == "swapped_columns":
        for template in _SWAPS[field.role]:
            yield from ((template, one) for one in (field, partner(table, field)) if one)
        return
    floods = _FLOODS.get(field.role, (values.no_value_floods,))
    for template in _BY_KIND.get(fault.kind, floods):
        if template is not values.accepted_values or field.role == "category":
            yield template, field

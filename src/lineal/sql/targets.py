"""Find the table that a statement changes, when it names an alias, a CTE or a subquery."""

from sqlglot import exp

from lineal.sql.reads import table_name

_MOST_LAYERS = 20


def changed_table(change: exp.Expr, target: exp.Expr, column: str = "") -> tuple[exp.Expr, str]:
    """The table behind `target`, and its own name for `column`.

    `UPDATE x ... FROM t AS x` names it by an alias. T-SQL and Oracle also write through a query.
    """
    clause = change.args.get("with_")
    ctes = {cte.alias.lower(): cte.this for cte in clause.expressions} if clause else {}
    name = table_name(target)
    if len(name) == 1:
        others = (one for one in _inputs(change) if one is not target)
        target = next((one for one in others if _is_called(one, name[0])), target)
    for _ in range(_MOST_LAYERS):
        name = table_name(target)
        query = ctes.pop(name[0].lower(), None) if len(name) == 1 else target.unnest()
        if not isinstance(query, exp.Select) or not (inputs := _inputs(query)):
            break
        named = (one for one in query.expressions if one.alias_or_name.lower() == column.lower())
        item, qualifier = next(named, query).unalias(), ""
        if isinstance(item, exp.Column):
            column, qualifier = item.name, item.table
        target = next((one for one in inputs if _is_called(one, qualifier)), inputs[0])
    return target, column


def _inputs(node: exp.Expr) -> list[exp.Expr]:
    clause, this = node.args.get("from_"), node.args.get("this")
    inputs = [one for one in (this, clause.this if clause else None) if isinstance(one, exp.Expr)]
    joins = (join for one in (node, *inputs) for join in one.args.get("joins") or ())
    return [*inputs, *(join.this for join in joins)]


def _is_called(input: exp.Expr, name: str) -> bool:
    return bool(name) and input.alias_or_name.lower() == name.lower()

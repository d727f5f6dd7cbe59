"""Read the body of a function or a macro, so that lineage passes through its calls."""

from sqlglot import exp

from lineal.sql.habits import habits_of
from lineal.sql.outline.changes import Changes
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.outline.parts import Function
from lineal.sql.outline.queries import Queries
from lineal.sql.reads import Reads, reads_of
from lineal.sql.text.statements import Parsed, parse_script

_STRINGS = (exp.Heredoc, exp.RawString, exp.Literal)


def read_function(statement: Parsed, dialect: str, *, masks: bool) -> tuple[Reads, Function | None]:
    """What its body reads; and that body, if it is one query or one expression."""
    tree, piece, habits = statement.tree, statement.found.piece, habits_of(dialect)
    if tree is None or not isinstance(body := tree.args.get("expression"), exp.Expr):
        return Reads(), None
    if isinstance(body, _STRINGS) and dialect != "duckdb":
        inner = list(parse_script(body.name, dialect))
        if len(inner) != 1 or inner[0].tree is None or inner[0].found.assigns:
            return Reads(), None
        body, piece = inner[0].tree, inner[0].found.piece
    reads = reads_of(body, habits)
    while isinstance(body, (exp.Return, exp.Alias)) or _is_single(body):
        body = body.this or body.expressions[0]
    is_value = isinstance(body, exp.Condition) and not isinstance(body, exp.Query)
    if not (is_value or isinstance(body, exp.Query)) or not isinstance(
        tree.this, exp.UserDefinedFunction
    ):
        return reads, None
    changes = Changes(Queries(habits, Excerpts(piece.script, piece.tokens, None, masks=masks), ()))
    returns = tree.find(exp.ReturnsProperty)
    columns = (
        [one.name for one in returns.find_all(exp.ColumnDef)]
        if returns and returns.args.get("is_table")
        else []
    )
    parameters = [_named(one).lower() for one in tree.this.expressions]
    puts = changes.value(body) if is_value else changes.query(body)
    return reads, Function(parameters, puts[0].query, columns) if puts else None


def _named(parameter: exp.Expr) -> str:
    return (parameter.find(exp.Var, exp.Identifier) or parameter).name


def _is_single(body: exp.Expr) -> bool:
    return isinstance(body, exp.Block) and len(body.expressions) == 1

"""Find where T-SQL's statements begin, since it needs no semicolon between them."""

from collections.abc import Iterator

from lineal.sql.text.pieces import Piece, outermost, words_of

_VERBS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})
_STARTS = (
    _VERBS
    | {"UPDATE STATISTICS"}
    | frozenset(
        "ALTER BEGIN BREAK BULK CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DENY"
        " DROP ELSE END EXEC EXECUTE FETCH GOTO GRANT IF OPEN PRINT RAISERROR RETURN REVOKE"
        " ROLLBACK SAVE SET THROW TRUNCATE USE WAITFOR WHILE WITH".split()
    )
)
# No statement ends with one of these.
_UNFINISHED = frozenset(
    "UNION ALL EXCEPT INTERSECT AS FOR THEN OR , BULK GRANT DENY REVOKE WITH".split()
)
# The word that begins the second half of a statement.
_AWAITED = {
    "INSERT": ("SELECT", "EXEC", "EXECUTE"),
    "UPDATE": ("SET",),
    "ALTER": ("ALTER", "DROP", "SET"),
}


def divide(piece: Piece) -> Iterator[Piece]:
    words = [*words_of(piece.tokens), "", ""]
    first, verb, waits = 0, words[0], True
    for index in outermost(words[:-2]):
        before, word = words[index - 1], words[index]
        if word == "VALUES":
            waits = False
        elif (before, word) == ("AS", "WITH"):
            verb = word
        if not index or word not in _STARTS or before in _UNFINISHED:
            continue
        if verb == "WITH" and word in _VERBS:
            verb = word
        elif waits and word in _AWAITED.get(verb, ()):
            waits = False
        elif not _continues(verb, *words[index - 1 : index + 3]):
            yield piece.part(piece.tokens[first:index])
            first, verb, waits = index, word, True
    yield piece.part(piece.tokens[first:])


def _continues(verb: str, before: str, word: str, after: str, then: str) -> bool:
    if verb == "MERGE":
        return word not in ("END", "ELSE", "BEGIN")
    if word == "WITH":
        return verb not in ("BEGIN", "END", "ELSE", "IF", "WHILE") or after == "("
    if word == "IF":
        return verb in ("DROP", "ALTER") and after == "EXISTS" and then != "("
    if verb in ("CREATE", "ALTER"):
        # A foreign key's ON DELETE SET NULL.
        return word in ("DELETE", "UPDATE", "SET") and before in ("ON", "DELETE", "UPDATE")
    return (
        (word == "FETCH" and before in ("ROW", "ROWS"))
        or (word == "UPDATE" and after == "(")
        or (word == "MERGE" and after == "JOIN")
    )

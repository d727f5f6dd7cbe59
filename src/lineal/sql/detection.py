"""Choose a dialect for scripts that do not name one."""

import re
from collections import Counter
from collections.abc import Sequence

from lineal.sql.classify import effects_of
from lineal.sql.scripts import Script, read_script
from lineal.sql.text.statements import Parsed, parse_script

# Spellings that few other dialects have, between commas. A space at either end stands for the end
# of a word, and a sign that is listed again counts again. The dialects are in order of preference,
# should nothing else decide.
_SIGNS = {
    "duckdb": "read_csv,read_parquet,read_json,* exclude , macro , columns(, list_, strftime(,"
    " strptime(, epoch_ms(, hugeint , by name , date_diff('",
    "postgres": " plpgsql , serial , bigserial , jsonb, pg_, owner to , do $, on conflict ,"
    " search_path , character varying ,\\copy ,\\set , to_char(, double precision , language sql ",
    "snowflake": " iff(, flatten(, variant , timestamp_ntz , use warehouse , use role , div0(,"
    " use database , use schema , transient , copy into , object_construct, swap with ,"
    " zeroifnull(, identifier(, column1 , insert all , insert first , number(, to_char(,"
    "::string , dateadd(, target_lag, clone , returns varchar ",
    "bigquery": " int64 , float64 , safe_, as struct , options(,_table_suffix, generate_array(,"
    " generate_date_array(, datetime_diff(, timestamp_diff(, timestamp_sub(, datetime_sub(,"
    "* except(, with offset , isoweek , week(monday, countif(,`dotted` ",
    "databricks": " lateral view , using delta , using parquet , tblproperties, stored as ,"
    " insert overwrite table , explode(, collect_list(, collect_set(, zorder , use catalog ,"
    " inline(, declare variable , set var , partitioned by, shallow clone , deep clone ,"
    " live table , streaming table , fileformat=, end for ",
    "tsql": "`go` ,`go` ,`go` , nonclustered ,].[, dbo., declare @, nvarchar, nolock ,"
    " cross apply , outer apply , select top , create or alter , into #, table #, object_id(,"
    " isnull(, getdate(, set nocount , dateadd(",
    "mysql": " auto_increment , engine=, delimiter , on duplicate key , unsigned ,`word` ,"
    " on schedule ,`versioned` , str_to_date(, curdate(, group_concat(",
    "oracle": " varchar2, from dual , rownum ,(+),`slash` ,`rem` ,%rowtype ,%type , dbms_,"
    " sysdate , connect by , number(, package body , to_char(, insert all , insert first ",
    "redshift": " distkey, sortkey, diststyle , iam_role , no schema binding , unload(,"
    " encode az64 , encode lzo , encode zstd , getdate(, dateadd(",
    "trino": " with(format=, partitioned_by=, partitioning=, external_location=, cardinality(,"
    " approx_distinct(, date_parse(, from_iso8601, array(row(",
}
# Signs that are shapes, and the words that stand for them above.
_SHAPES = {
    "`dotted`": re.compile(r"`[\w-]+\.[\w.*-]+`"),
    "`word`": re.compile(r"`\w+`"),
    "`versioned`": re.compile(r"/\*!\d{5}"),
    "`rem`": re.compile(r"^(rem|prompt)\b", re.M),
    "`go`": re.compile(r"^[ \t]*go[ \t]*$", re.M),
    "`slash`": re.compile(r"^/[ \t]*$", re.M),
}
_SAMPLE_CHARACTERS = 30_000
_APART = str.maketrans("(),;<>=", "       ")
_STRING = re.compile(r"'[^'\n]*'|--[^\n]*")


def detect_dialect(texts: Sequence[str]) -> str:
    """The dialect with the most signs, unless another reads far more of the statements."""
    sample = [_start(text) for text in texts]
    signs = sum(map(_signs, sample), Counter[str]())
    likely = sorted(_SIGNS, key=lambda dialect: -signs[dialect])
    unread: dict[str, int] = {}
    for dialect in likely:
        statements = (one for text in sample for one in parse_script(text, dialect))
        unread[dialect] = sum(len(one.text) for one in statements if _is_unread(one, dialect))
        if not unread[dialect]:
            break
    # Where no dialect reads it all, a slightly better count is chance.
    best = min(unread, key=unread.__getitem__)
    return (
        best
        if 2 * unread[best] < unread[likely[0]] and signs[best] >= signs[likely[0]] - 2
        else likely[0]
    )


def read_in_any_dialect(text: str, file: str, dialect: str) -> Script:
    """In `dialect`, unless that fails and the file looks like another, which reads it better."""
    script = read_script(text, file, dialect)
    # Where batches are not known, one statement can swallow the next and still parse.
    if dialect != "tsql" and _SHAPES["`go`"].search(text.lower()):
        return min(read_script(text, file, "tsql"), script, key=lambda one: one.unread)
    if not script.unread:
        return script
    signs = _signs(text[:_SAMPLE_CHARACTERS])
    named = [one for one in _SIGNS if one in file.lower()]
    signed = [one for one, count in signs.most_common(2) if count >= signs[dialect]]
    # Standard SQL has no signs, and PostgreSQL reads the most of it.
    for other in dict.fromkeys((*named, *signed, *([] if signs[dialect] else ["postgres"]))):
        if other != dialect and script.unread:
            script = min(script, read_script(text, file, other), key=lambda one: one.unread)
    return script


def _start(text: str) -> str:
    """A long script is judged by its first statements."""
    if len(text) < _SAMPLE_CHARACTERS:
        return text
    head = text[:_SAMPLE_CHARACTERS]
    return head[: max(head.rfind(";") + 1, head.lower().rfind("\ngo\n")) or None]


def _signs(text: str) -> Counter[str]:
    """How many different signs of each dialect there are."""
    code = _STRING.sub("''", text.lower())
    shapes = " ".join(word for word, shape in _SHAPES.items() if shape.search(code))
    # Once with each bracket against the word before it, and once with every word on its own.
    close = re.sub(r" ?([(=]) ?", r"\1", " ".join(code.split()))
    words = f" {close} {close.translate(_APART)} {close.replace('(', '( ')} {shapes} "
    counts = {
        name: sum(sign in words for sign in signs.split(",")) for name, signs in _SIGNS.items()
    }
    return +Counter(counts)


def _is_unread(statement: Parsed, dialect: str) -> bool:
    effects = effects_of(statement, dialect) if statement.tree is None else []
    return any(effect.verb == "unread" for effect in effects)

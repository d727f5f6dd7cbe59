"""Transforms that make, change, choose or order the fields of one stream."""

from dataclasses import replace

from lineal.sources.hop.rows import Field, noted
from lineal.sources.hop.rules import (
    adds,
    afresh,
    calls_host,
    computes,
    connects,
    constants,
    described,
    drops,
    in_brackets,
    keeps,
    makes,
    opaque,
    rule,
    shapes,
)
from lineal.sources.hop.variables import PLACEHOLDER
from lineal.sources.hop.visit import Visit

FIELDS = "fields/field"
NAMES = "fields/field/name"


def renamed(visit: Visit, one: Field, name: str) -> Field:
    if not name or name == one.name:
        return one
    return replace(one, name=name, sources=noted(one.sources, visit.box, f"{one.name} as {name}"))


def conditions(visit: Visit) -> None:
    parts = (one for compare in visit.each("compare") for one in compare.descendants())
    names = (one.text.strip() for one in parts if one.tag in ("leftvalue", "rightvalue"))
    visit.shape([visit.field(name) for name in names if name], "filter")


def _select(visit: Visit) -> None:
    row = visit.row
    chosen = [(visit.field(visit.text("name", one)), one) for one in visit.each(FIELDS)]
    if chosen:
        rest = {k: f for k, f in row.fields.items() if all(f is not one for one, _ in chosen)}
        row.fields = {}
        for one, item in chosen:
            row.add_beside(renamed(visit, one, visit.text("rename", item)))
        if visit.is_on("fields/select_unspecified"):
            row.fields |= {key: one for key, one in rest.items() if key not in row.fields}
        else:
            row.open = {}
    drops("fields/remove/name")(visit)
    for item in visit.each("fields/meta"):
        one = renamed(
            visit, visit.field(old := visit.text("name", item)), visit.text("rename", item)
        )
        row.fields = dict(
            (one.name.lower(), one) if key == old.lower() else (key, other)
            for key, other in (row.fields | {old.lower(): one}).items()
        )


def _calculate(visit: Visit) -> None:
    for item in visit.each("calculation"):
        name, how = visit.text("field_name", item), visit.text("calc_type", item).lower()
        if how == "constant":
            visit.row.put(Field(name, text=visit.text("field_a", item)))
            continue
        used = visit.fields("field_a field_b field_c", item)
        is_text = how in ("add", "add3") and visit.text("value_type", item) == "String"
        text = "".join(visit.value_of(one.name) for one in used)
        visit.make(name, used, described(how, used, name), _known(text, is_text or "copy" in how))
    for item in visit.each("calculation"):
        if visit.is_on("remove", item):
            visit.row.fields.pop(visit.text("field_name", item).lower(), None)


def _concatenate(visit: Visit) -> None:
    used = visit.fields(NAMES) or list(visit.row.fields.values())
    name = visit.text("ConcatFields/targetFieldName")
    text = visit.text("separator").join(visit.value_of(one.name) for one in used)
    drops(NAMES, when="ConcatFields/removeSelectedFields")(visit)
    visit.make(name, used, described("concatenate", used, name), _known(text, True))


def _known(text: str, is_text: bool) -> str | None:
    return text if is_text and PLACEHOLDER.sub("", text) else None


def _grid(visit: Visit) -> None:
    lines = [[item.text.strip() for item in line.all("item")] for line in visit.each("data/line")]
    for place, item in enumerate(visit.each(FIELDS)):
        values = {line[place] if line[place:] else "" for line in lines}
        visit.row.put(
            Field(visit.text("name", item), text=values.pop() if len(values) == 1 else None)
        )


def _set_variables(visit: Visit) -> None:
    for item in visit.each(FIELDS):
        value = visit.value_of(visit.text("field_name", item))
        is_known = not PLACEHOLDER.search(value)
        is_local = visit.text("variable_type", item).startswith("PARENT")
        name = visit.text("variable_name", item)
        visit.outcome.assign(name, value if is_known else None, is_local=is_local)


def _normalise(visit: Visit) -> None:
    made: dict[str, list[Field]] = {}
    for item in visit.each(FIELDS):
        made.setdefault(visit.text("norm", item), []).extend(visit.fields("name", item))
    drops(NAMES)(visit)
    for name, used in made.items():
        visit.make(name, used, described("unpivot", used, name))


def _coalesce(visit: Visit) -> None:
    for item in visit.each(FIELDS):
        names, made = visit.text("input", item).split(","), visit.text("name", item)
        used = [visit.field(name.strip()) for name in names if name.strip()]
        visit.make(made, used, described("first of", used, made))


_GROUPED = (
    shapes("group/field/name", "group by"),
    makes("aggregate", "subject", "<type>", each=FIELDS),
)
_IN_PLACE = "out_stream_name in_stream_name"

RULES = {
    "Dummy": rule("passes rows on"),
    "SelectValues": rule("selects and renames fields", _select),
    "FilterRows": rule("filters rows", conditions),
    "SwitchCase": rule("routes rows", shapes("fieldname", "switch")),
    "Validator": rule("validates rows", shapes("validator_field/name", "validate")),
    "SortRows SortedMerge": rule("sorts rows", shapes(NAMES, "sort")),
    "Unique UniqueRowsByHashSet": rule(
        "removes duplicates", shapes(NAMES, "unique"), adds("count_field")
    ),
    "GroupBy MemoryGroupBy": rule(
        "groups rows",
        *_GROUPED,
        keeps("group/field/name fields/field/aggregate", unless="all_rows"),
        adds("linenr_fieldname"),
    ),
    "AnalyticQuery": rule("looks at neighbouring rows", *_GROUPED),
    "Calculator": rule("calculates fields", _calculate),
    "Formula": rule(
        "calculates fields",
        computes(
            "formula formulas/formula",
            "replace_field field_name",
            "formula_string formula",
            in_brackets,
        ),
    ),
    "ConcatFields": rule("concatenates fields", _concatenate),
    "Coalesce": rule("takes the first value that is not null", _coalesce),
    "Constant RowGenerator": rule("adds constants", constants(FIELDS, "name", "nullif")),
    "DataGrid": rule("gives rows that were typed in", _grid),
    "GetVariable": rule("adds variables as fields", constants(FIELDS, "name", "variable")),
    "SetValueConstant": rule("sets fields to constants", constants(FIELDS, "name", "value")),
    "SetVariable": rule("sets variables", _set_variables),
    "SetValueField": rule("copies fields", makes("name", "replaceby", each=FIELDS)),
    "IfNull NullIf": rule("replaces nulls", makes("name", "name", "null in", each=FIELDS)),
    "StringOperations StringCut": rule(
        "edits text", makes(_IN_PLACE, "in_stream_name", "edit", each=FIELDS)
    ),
    "ReplaceString": rule(
        "replaces text",
        makes(_IN_PLACE, "in_stream_name replace_field_by_string", "replace in", each=FIELDS),
    ),
    "ValueMapper": rule("maps values", makes("target_field field_to_use", "field_to_use", "map")),
    "NumberRange": rule("puts numbers in ranges", makes("outputField", "inputField", "range of")),
    "CheckSum": rule("hashes fields", makes("resultfieldName", NAMES, "<checksumtype> of")),
    "FieldsChangeSequence": rule(
        "numbers rows in groups", makes("resultfieldName", NAMES, "number by")
    ),
    "FieldSplitter": rule(
        "splits a field",
        makes("name", "/splitfield", "split", each=FIELDS),
        drops("splitfield", unless="keep_split_field"),
    ),
    "SplitFieldToRows3 SplitFieldToRows": rule(
        "splits a field into rows", makes("newfield", "splitfield", "split"), adds("rownum_field")
    ),
    "RegexEval": rule(
        "matches a pattern",
        makes("resultfieldname", "matcher", "match"),
        makes("name", "/matcher", "capture in", each=FIELDS),
    ),
    "Denormaliser": rule(
        "turns rows into fields",
        shapes("group/field/name key_field", "pivot by"),
        makes("target_name", "field_name", "pivot", each=FIELDS),
        drops("key_field fields/field/field_name"),
    ),
    "Normaliser": rule("turns fields into rows", _normalise, adds("typefield")),
    "Flattener Flatterner": rule(
        "turns rows into fields",
        makes("name", "/field_name", "flatten", each=FIELDS),
        drops("field_name"),
    ),
    "RepeatFields": rule(
        "repeats values",
        shapes("group_fields/group_field", "group by"),
        makes("target_field", "source_field", "repeat", each="repeats/field"),
    ),
    "SchemaMapping": rule(
        "maps fields to a schema",
        makes("fieldSchemaDefinition", "fieldStream", each="mappings/mapping"),
        keeps("mappings/mapping/fieldSchemaDefinition"),
    ),
    "AddXML": rule("builds XML", makes("valueName", NAMES, "xml of")),
    "AvroEncode": rule("builds Avro", makes("output_field", f"{FIELDS}/source_field", "avro of")),
    "AvroDecode": rule(
        "reads Avro", makes("target_field_name", "/source_field", "decode", each=FIELDS)
    ),
    "XSLT": rule("transforms XML", makes("resultfieldname", "fieldname", "xslt of")),
    "XSDValidator": rule("validates XML", makes("resultfieldname", "xmlstream", "validity of")),
    "Html2Text": rule("turns HTML into text", makes("outputField", "htmlField", "text of")),
    "TypeExitEdi2XmlTransform TypeExitEdi2XmlStep": rule(
        "turns EDI into XML", makes("outputfield inputfield", "inputfield", "xml of")
    ),
    "PGPEncryptStream PGPDecryptStream": rule(
        "encrypts or decrypts", makes("resultfieldname", "streamfield", "pgp of")
    ),
    "CreditCardValidator": rule(
        "checks card numbers", makes("resultfieldname", "fieldname", "validity of")
    ),
    "StandardizePhoneNumber": rule(
        "formats phone numbers", makes("output input", "input", "format", each=FIELDS)
    ),
    "TokenReplacementPlugin": rule(
        "fills a template",
        makes("output_field_name", f"input_field_name {FIELDS}/field_name", "template of"),
    ),
    "FileExists FileLocked": rule(
        "checks a file", makes("resultfieldname", "filenamefield", "check")
    ),
    "WebServiceAvailable": rule("checks a service", makes("resultfieldname", "urlField", "check")),
    "Sequence": rule("numbers rows", adds("valuename")),
    "SnowflakeId": rule("adds an id", adds("val_name")),
    "SystemInfo RandomValue Fake": rule("adds generated values", adds(NAMES)),
    "Injector": rule("takes rows from a program", adds(NAMES)),
    "DetectLastRow": rule("marks the last row", adds("resultfieldname")),
    "CloneRow": rule(
        "repeats rows", shapes("nrclonefield", "clone"), adds("cloneflagfield clonenumfield")
    ),
    "SampleRows ReservoirSampling": rule("samples rows", adds("linenumfield")),
    "Append PrioritizeStreams StreamSchema SortedSchemaMerge": rule("appends streams"),
    "Abort": rule("aborts"),
    "WriteToLog SyslogMessage": rule("logs rows"),
    "Delay BlockingTransform BlockingStep BlockUntilTransformsFinish BlockUntilStepsFinish": rule(
        "waits"
    ),
    "DetectEmptyStream": rule("detects that there are no rows"),
    "BeamWindow BeamTimestamp": rule("puts rows in windows"),
    "FilesToResult ProcessFiles ZipFile ChangeFileEncoding": rule("handles files"),
    "Mail SnsNotify": rule("sends messages"),
    "SSH": rule("runs a command", calls_host("serverName"), opaque),
    "TableExists ColumnExists GetTableNames JdbcMetadata DDL": rule(
        "looks at a database's catalog", connects(), opaque
    ),
    "TransformMetaStructure StepMetastructure StepsMetrics PipelineLogging WorkflowLogging "
    "PipelineDataProbe ExecInfo GetLoggingInfo MetadataInput GetServerStatus ExecuteTests "
    "DataSetInput FilesFromResult GetSubFolders GetFilesRowsCount FileMetadataPlugin "
    "GetRepositoryNames RandomCCNumberGenerator DbImpactInput SurefireReportOutput": rule(
        "describes runs, files or metadata", afresh
    ),
    "ClosureGenerator XMLJoin RuleAccumulator RuleExecutor LanguageModelChat DetectLanguage "
    "StanfordSimpleNlp ExecProcess UnivariateStats MailValidator Neo4jSplitGraph": rule(
        "computes fields", opaque
    ),
}

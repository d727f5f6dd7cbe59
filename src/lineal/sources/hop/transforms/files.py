"""Transforms that read and write files, and that read JSON or XML in a field."""

from collections.abc import Callable
from dataclasses import replace

from lineal.files.xml import Element
from lineal.sources.hop.datasets import file_at, files_matching
from lineal.sources.hop.rows import Field, Source, Trail, extended, sources_of
from lineal.sources.hop.rules import Effect, adds, afresh, drops, makes, rule
from lineal.sources.hop.transforms.fields import FIELDS, NAMES
from lineal.sources.hop.transforms.tables import pairs
from lineal.sources.hop.visit import Visit

# The column that is all of a document.
WHOLE = "$"
PathOf = Callable[[Visit, Element], str]

_STAMPS = " ".join(
    f"file/{flag}" for flag in ("add_date", "add_time", "SpecifyFormat", "split", "haspartno")
)
_STAMPS += " filename_include_date filename_include_time filename_include_datetime"
_ABOUT_THE_FILE = adds(
    "include_field rownum_field shortFileFieldName pathFieldName extensionFieldName sizeFieldName "
    "hiddenFieldName lastModificationTimeFieldName uriNameFieldName rootUriNameFieldName "
    "filefield sheetfield rownumfield sheetrownumfield"
)


def listed_files(visit: Visit) -> list[str]:
    """Older versions put all the names and all the masks in one element."""
    found = []
    for item in visit.each("file files/file"):
        masks = [visit.variables.resolve(one.text.strip()) for one in item.all("filemask")]
        masks = masks or visit.texts("mask", item)
        for place, one in enumerate(item.all("name")):
            name = visit.variables.resolve(one.text.strip())
            found.append(files_matching(name, "".join(masks[place : place + 1])))
    found = visit.texts("filename input_location file_path table_path") + found
    return [path for path in dict.fromkeys(found) if path]


def _open(visit: Visit, field: str) -> list[str]:
    """The ids of the files that it lists, or of the one that `field` names."""
    if field:
        visit.shape([visit.field(field)], "file name")
    paths = [visit.value_of(field)] if field else listed_files(visit)
    if not paths:
        visit.is_named("", "file")
    return [visit.read(file_at(path)) for path in paths]


def _from_files(visit: Visit, files: list[str], column: str, name: str) -> Field:
    note = f"{column} as {name}" if column != name else ""
    return Field(name, sources_of(visit.column(id, column, name, note) for id in files))


def _reads(flag: str = "", field: str = "", column: str = "name", name: str = "name") -> Effect:
    """It reads the file that the field at `field` names, if `flag` is on or there is none."""

    def effect(visit: Visit) -> None:
        is_named = visit.is_on(flag) if flag else bool(visit.inputs)
        files = _open(visit, visit.text(field) if is_named else "")
        items = visit.each(FIELDS)
        if flag == "accept_filenames" and not visit.is_on("passing_through_fields"):
            afresh(visit)
        for item in items:
            visit.row.put(
                _from_files(visit, files, visit.text(column, item), visit.text(name, item))
            )
        if not items:
            visit.row.open |= dict.fromkeys(files, ((visit.box, ""),))

    return effect


def _reads_whole(field: str, content: str) -> Effect:
    def effect(visit: Visit) -> None:
        files = _open(visit, visit.text(field) if visit.inputs else "")
        for name in visit.texts(content):
            visit.row.put(replace(_from_files(visit, files, WHOLE, name), is_document=True))

    return effect


def _parses(field: str, path_of: PathOf) -> Effect:
    """JSON, XML or YAML: from files, from a file or a URL that a field names, or from a field."""

    def effect(visit: Visit) -> None:
        is_in_field = visit.is_on("IsInFields") or not (
            visit.each("IsInFields") or listed_files(visit)
        )
        name = visit.text(field) if is_in_field else ""
        if name and not visit.is_on("IsAFile readurl"):
            whole = visit.field(name)
        else:
            sources = {Source(id, WHOLE): Trail() for id in _open(visit, name)}
            whole = Field(name, sources, is_document=True)
        drops(field, when="removeSourceField")(visit)
        for item in visit.each(FIELDS):
            path, found = path_of(visit, item), dict[Source, Trail]()
            for source, trail in whole.sources.items():
                if whole.is_document and source.is_direct:
                    source = source._replace(column=_within(source.column, path))
                    visit.reader.drawing.add_column(source.dataset, source.column)
                found[source] = extended(trail, visit.box, path)
            visit.row.add_beside(Field(visit.text("name", item), found, None, whole.is_document))

    return effect


def _within(outer: str, path: str) -> str:
    if path.startswith("$"):
        return outer + path[1:]
    return path if outer == WHOLE else f"{outer}/{path.lstrip('/')}"


def _json_path(visit: Visit, item: Element) -> str:
    path = visit.text("path name", item)
    record = visit.text("recordPath") or WHOLE
    return path if path.startswith("$") else f"{record}{'.' * (path[:1] != '[')}{path}"


def _xpath(visit: Visit, item: Element) -> str:
    path, loop = visit.text("xpath xPath", item), visit.text("loopxpath").rstrip("/")
    if visit.text("element_type", item).startswith("attr") and "@" not in path:
        head, slash, name = path.rpartition("/")
        path = f"{head}{slash}@{name}"
    return path if path.startswith("/") else loop if path in ("", ".") else f"{loop}/{path}"


def _file_names(visit: Visit) -> None:
    paths = listed_files(visit)
    if visit.is_on("filefield"):
        mask = visit.text("wildcard_Field")
        folder = visit.value_of(visit.text("filename_Field"))
        paths = [files_matching(folder, mask and visit.value_of(mask))]
    about = "short_filename path type exists ishidden isreadable iswriteable lastmodifiedtime size"
    for name in (*about.split(), "extension", "rooturi"):
        visit.row.add_beside(Field(name))
    for name in ("filename", "uri"):
        visit.row.add_beside(Field(name, text=paths[0] if len(paths) == 1 else None))


def _writes(column: str = "name", field: str = "name") -> Effect:
    def effect(visit: Visit) -> None:
        if visit.text("operation_type").lower() == "outputvalue":
            return
        path = visit.text("file/name filename filename_base fileName file_path table_path")
        path = path or "/".join(visit.texts("output_location file_prefix"))
        if visit.is_on("fileNameInField file/filename_in_field") or visit.text("filenamefield"):
            path = visit.value_of(visit.text("fileNameField file/filename_field filenamefield"))
        if not path:
            visit.is_named("", "file")
            return
        suffix = visit.text("file/extention file/extension extension filename_ext file_suffix")
        path += "*" * visit.is_on(_STAMPS) + f".{suffix.lstrip('.')}" * bool(suffix)
        visit.write(file_at(path), pairs(visit, FIELDS, column, field) or None)

    return effect


_READ, _WRITE = "reads a file", "writes a file"

RULES = {
    "CsvInput ParallelGzipCsvInput": rule(_READ, _reads(field="filename_field"), _ABOUT_THE_FILE),
    "TextFileInput TextFileInput2 OldTextFileInput ExcelInput HadoopFileInputPlugin": rule(
        _READ, _reads("accept_filenames", "accept_field"), _ABOUT_THE_FILE
    ),
    "FixedInput CubeInput BeamInput SparkFileInput SparkLakeTableInput XBaseInput AccessInput "
    "S3CSVINPUT SASInput VCardInput": rule(_READ, _reads(field="filename_field accept_field")),
    "PropertyInput": rule(_READ, _reads("filefield", "filename_Field", "column"), _ABOUT_THE_FILE),
    "ParquetFileInput": rule(_READ, _reads("", "filename_field", "source_field", "target_field")),
    "ParquetInput OrcInput AvroInputNew": rule(_READ, _reads(column="path name")),
    "LoadFileInput": rule(_READ, _reads_whole("DynamicFilenameField", NAMES), _ABOUT_THE_FILE),
    "AvroFileInput": rule(_READ, _reads_whole("data_filename_field", "output_field")),
    "Tika": rule(_READ, _reads_whole("dynamic-filename-field", "content-field metadata-field")),
    "XMLInputStream": rule("reads XML", _reads_whole("sourceFieldName", "xmlDataValueField")),
    "JsonInput JsonNormalizeInput": rule(
        "reads JSON",
        _parses("valueField", _json_path),
        _ABOUT_THE_FILE,
    ),
    "YamlInput": rule("reads YAML", _parses("YamlField", _json_path), _ABOUT_THE_FILE),
    "getXMLData": rule("reads XML", _parses("XmlField", _xpath), _ABOUT_THE_FILE),
    "GetFileNames": rule("lists files", _file_names),
    "TextFileOutput TextFileOutputLegacy ExcelOutput CubeOutput BeamOutput SparkFileOutput "
    "SparkLakeTableOutput SparkLakeTableMerge SQLFileOutput PropertyOutput BinaryFileOutput "
    "HadoopFileOutputPlugin S3FileOutputPlugin AccessOutput VCardOutput": rule(_WRITE, _writes()),
    "TypeExitExcelWriterTransform TypeExitExcelWriterStep": rule(_WRITE, _writes("title")),
    "XMLOutput": rule(_WRITE, _writes("element")),
    "ParquetFileOutput": rule(_WRITE, _writes("target_field", "source_field")),
    "ParquetOutput OrcOutput AvroOutput": rule(_WRITE, _writes("path avroname")),
    "JsonOutput EnhancedJsonOutput": rule(
        "writes JSON", _writes("element"), makes("outputValue", NAMES, "json of")
    ),
    "AdvancedXMLOutput": rule("writes XML", lambda visit: visit.row.doubt(), _writes()),
}

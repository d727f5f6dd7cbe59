"""What each type of action does. A new type is a row in `ACTIONS`."""

import re
from dataclasses import replace

from lineal.files.folders import absolute
from lineal.sources.hop.children import call_of, run_child
from lineal.sources.hop.cypher import run_cypher
from lineal.sources.hop.datasets import file_at, files_matching, table_at, table_name
from lineal.sources.hop.queries import run_sql, sql_of
from lineal.sources.hop.rows import Row
from lineal.sources.hop.rules import Effect, by_type, calls_host, connects, rule, unfollowed
from lineal.sources.hop.transforms.graphs import NEO4J
from lineal.sources.hop.transforms.services import call
from lineal.sources.hop.transforms.tables import table_of
from lineal.sources.hop.variables import in_workspace
from lineal.sources.hop.visit import Visit


def _run(visit: Visit) -> None:
    ran = run_child(visit, replace(call_of(visit), result=visit.call.result))
    if ran and ran[1].result:
        visit.outcome.result = ran[1].result


def _repeat(visit: Visit) -> None:
    """What one round sets, the next one sees, so only a run knows those values."""
    before = dict(visit.outcome.variables)
    _run(visit)
    changed = visit.outcome.variables.items() - before.items()
    visit.outcome.variables |= dict.fromkeys(name for name, _ in changed)


def _sql(visit: Visit) -> None:
    file = visit.text("sqlfilename") if visit.is_on("sqlfromfile") else ""
    run_sql(visit, visit.connection(), sql_of(visit, "sql", file))


def _count_rows(visit: Visit) -> None:
    if visit.is_on("is_custom_sql"):
        run_sql(visit, visit.connection(), visit.text("custom_sql"))
    else:
        visit.read(*table_of(visit))


def _truncate(visit: Visit) -> None:
    connection = visit.connection()
    for item in visit.each("fields/field"):
        name = table_name(visit.text("schemaname", item), visit.text("name", item))
        visit.write(table_at(connection, name), [], connection)


def _bulk_load(visit: Visit) -> None:
    visit.row.doubt([visit.read(file_at(visit.text("filename")))])
    table, connection = table_of(visit)
    visit.write(table, [], connection)


def _bulk_file(visit: Visit) -> None:
    visit.row.doubt([visit.read(*table_of(visit))])
    visit.write(file_at(visit.text("filename")), [])


def _set_variables(visit: Visit) -> None:
    shelf, file = visit.reader.shelf, in_workspace(visit.text("filename"))
    values = shelf.properties(absolute(shelf.root, file)) if file else {}
    every = [(*pair, visit.text("file_variable_type")) for pair in values.items()]
    for item in visit.each("fields/field"):
        name, value, scope = (visit.text(f"variable_{t}", item) for t in ("name", "value", "type"))
        every.append((name, value, scope))
    for name, value, scope in every:
        visit.outcome.assign(name, value, is_local=scope.startswith("CURRENT"))


def _copies(source: str, target: str, mask: str = "", each: str = "") -> Effect:
    def effect(visit: Visit) -> None:
        for item in visit.each(each):
            # The editor marks a path that is in no named cluster.
            start, end = (
                re.sub(r"EMPTY_\w+?_URL-\d+-", "", visit.text(paths, item))
                for paths in (source, target)
            )
            pattern = visit.text(mask, item)
            if start and end:
                visit.row = Row()
                visit.row.doubt([visit.read(file_at(files_matching(start, pattern)))])
                visit.write(file_at(files_matching(end, pattern if each else "")), [])

    return effect


def _download(visit: Visit) -> None:
    visit.row.doubt([visit.read(call(visit, visit.text("url") or "{url}"))])
    if target := visit.text("targetfilename"):
        visit.write(file_at(target), [])


def _transfers(local: str, remote: str, *, is_upload: bool) -> Effect:
    def effect(visit: Visit) -> None:
        scheme = "sftp" if "SFTP" in visit.box.type else "ftp"
        host, mask = visit.text("servername"), visit.text("wildcard")
        if visit.text("connection"):
            host = visit.connection(f"{scheme}-connection").host or visit.text("connection")
        else:
            calls_host("servername")(visit)
        there = f"{scheme}://{host}/{visit.text(remote).lstrip('/')}"
        ends = [file_at(files_matching(end, mask)) for end in (there, visit.text(local) or ".")]
        visit.row.doubt([visit.read(ends[is_upload])])
        visit.write(ends[not is_upload], [])

    return effect


def _cypher(visit: Visit) -> None:
    run_cypher(visit, visit.connection(NEO4J), visit.text("script"), {})


ACTIONS = by_type(
    {
        "SPECIAL START DUMMY JOIN": rule("starts or joins branches"),
        "SUCCESS ABORT EndRepeat": rule("ends"),
        "PIPELINE TRANS": rule("runs a pipeline", _run),
        "WORKFLOW JOB": rule("runs a workflow", _run),
        "Repeat": rule("runs a file again and again", _repeat),
        "SET_VARIABLES": rule("sets variables", _set_variables),
        "SQL": rule("runs SQL", _sql),
        "EVAL_TABLE_CONTENT WAIT_FOR_SQL": rule("counts rows", _count_rows),
        "TABLE_EXISTS COLUMNS_EXIST": rule(
            "checks a table", lambda visit: visit.read(*table_of(visit))
        ),
        "TRUNCATE_TABLES": rule("empties tables", _truncate),
        "MYSQL_BULK_LOAD MSSQL_BULK_LOAD": rule("loads a file into a table", _bulk_load),
        "MYSQL_BULK_FILE": rule("writes a table to a file", _bulk_file),
        "NEO4J_CYPHER_SCRIPT": rule("runs Cypher", _cypher),
        "NEO4J_INDEX NEO4J_CONSTRAINT": rule("changes Neo4j's schema", connects(NEO4J)),
        "CONNECTED_TO_REPOSITORY CHECK_DB_CONNECTIONS NEO4J_CHECK_CONNECTIONS": rule(
            "checks connections"
        ),
        "COPY_FILES MOVE_FILES PGP_ENCRYPT_FILES PGP_DECRYPT_FILES": rule(
            "copies or moves files",
            _copies("source_filefolder", "destination_filefolder", "wildcard", "fields/field"),
        ),
        "ZIP_FILE": rule("zips files", _copies("sourcedirectory", "zipfilename", "wildcard")),
        "UNZIP": rule("unzips files", _copies("zipfilename", "targetdirectory", "wildcardSource")),
        "XSLT": rule("transforms XML", _copies("xmlfilename", "outputfilename")),
        "HTTP": rule("downloads a file", _download),
        "FTP SFTP FTPS_GET": rule(
            "downloads files",
            _transfers("targetdirectory", "ftpdirectory sftpdirectory", is_upload=False),
        ),
        "FTP_PUT SFTPPUT FTPS_PUT": rule(
            "uploads files",
            _transfers(
                "localdirectory localDirectory", "remoteDirectory sftpdirectory", is_upload=True
            ),
        ),
        "PING TELNET FTP_DELETE GET_POP SNMP_TRAP SEND_NAGIOS_PASSIVE_CHECK SYSLOG": rule(
            "calls a server", calls_host("hostname servername")
        ),
        "SHELL DBT AS400Command DATABRICKS_JOB_RUN MQL CASSANDRA_EXEC_CQL": rule(
            "runs a program", unfollowed("runs a program")
        ),
        "EVAL SIMPLE_EVAL EVAL_FILES_METRICS FILE_EXISTS FILES_EXIST FILE_COMPARE FOLDERS_COMPARE "
        "FOLDER_IS_EMPTY CHECK_FILES_LOCKED XML_WELL_FORMED XSD_VALIDATOR DTD_VALIDATOR "
        "PGP_VERIFY_FILES MAIL_VALIDATOR WEBSERVICE_AVAILABLE RunPipelineTests": rule(
            "checks a condition"
        ),
        "DELAY WAIT_FOR_FILE DATABRICKS_JOB_WAIT": rule("waits"),
        "WRITE_TO_LOG MAIL MSGBOX_INFO": rule("sends a message"),
        "CREATE_FILE CREATE_FOLDER DELETE_FILE DELETE_FILES DELETE_FOLDERS WRITE_TO_FILE "
        "ADD_RESULT_FILENAMES DELETE_RESULT_FILENAMES COPY_MOVE_RESULT_FILENAMES "
        "DOS_UNIX_CONVERTER": rule("handles files"),
        "SET_PASSWORD_ENCODER DOCUMENTATION SnowflakeWarehouseManager": rule("administers"),
    }
)

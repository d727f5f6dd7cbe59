"""Transforms that call a web service, or read and write a store that is no SQL database."""

from dataclasses import replace

from lineal.graph.naming import dataset_named
from lineal.model.assets import Asset
from lineal.model.names import Ref
from lineal.sources.hop.addresses import address_in
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.datasets import endpoint_at, table_at
from lineal.sources.hop.queries import run_sql
from lineal.sources.hop.rules import Effect, adds, calls_host, opaque, rule, unfollowed
from lineal.sources.hop.transforms.fields import FIELDS
from lineal.sources.hop.transforms.files import WHOLE
from lineal.sources.hop.transforms.nested import runs_on_batches
from lineal.sources.hop.transforms.tables import pairs
from lineal.sources.hop.visit import Visit

_ASKED_WITH = (
    "parameters/parameter/field matrixParameters/matrixParameter/field "
    "lookup/arg/name lookup/query/name"
)
_SERVERS = "directBootstrapServers bootstrap_servers"


def call(visit: Visit, url: str, connection: Connection | None = None) -> Asset:
    endpoint = endpoint_at(url)
    visit.use_host(address_in(url)[0] if "://" in url else "", visit.mention(endpoint, connection))
    return endpoint


def _request(method: str) -> Effect:
    def effect(visit: Visit) -> None:
        url, connection, asked = visit.text("url wsURL"), None, visit.fields(_ASKED_WITH)
        if visit.is_on("urlInField") and (field := visit.text("urlField")):
            url, asked = visit.value_of(field), [*asked, visit.field(field)]
        if visit.text("connection_name"):
            connection = visit.connection("restconnection", "connection_name")
            base = connection.location or f"{{{connection.name}}}"
            url = url if "://" in url else f"{base}/{url.lstrip('/')}"
        if not url:
            visit.is_named("", "URL")
            return
        endpoint, body = call(visit, url, connection), visit.fields("bodyField requestEntity")
        visit.shape(asked, "request")
        verb = (visit.text("method") or method).upper()
        if verb not in ("GET", "HEAD", "OPTIONS") or visit.is_on("dynamicMethod"):
            visit.write(endpoint, [(WHOLE, one) for one in body], connection)
        visit.shape(body, "request")
        for column, paths in ((WHOLE, "result/name"), ("headers", "result/response_header")):
            for name in visit.texts(paths):
                answer = visit.column(visit.read(endpoint, connection), column, name)
                visit.row.add_beside(replace(answer, is_document=True))

    return effect


def _collection(visit: Visit) -> tuple[Asset, Connection]:
    """Kettle has the server in the transform, and Hop in a connection."""
    if visit.text("connection"):
        connection = visit.connection("mongodb-connection")
    else:
        host, port = address_in(visit.text("hostname mongo_host"))
        port, database = port or visit.text("port mongo_port"), visit.text("db_name mongo_db")
        connection = Connection("mongodb", "mongodb", host=host, port=port, database=database)
        visit.use_host(host)
    table = table_at(connection, (visit.text("collection mongo_collection"),))
    return replace(table, external=True), connection


def _mongo_input(visit: Visit) -> None:
    id = visit.read(*_collection(visit))
    if visit.is_on("output_json") or not visit.each("mongo_fields/mongo_field"):
        whole = visit.column(id, WHOLE, visit.text("json_field_name"))
        visit.row.put(replace(whole, is_document=True))
    for item in visit.each("mongo_fields/mongo_field"):
        path = visit.text("field_path", item).removeprefix("$.")
        visit.row.put(visit.column(id, path, visit.text("field_name", item)))


def _mongo_output(visit: Visit) -> None:
    collection, connection = _collection(visit)
    listed = pairs(visit, "mongo_fields/mongo_field", "mongo_doc_path", "incoming_field_name")
    visit.shape(visit.fields(f"{FIELDS}/incoming_field_1"), "key")
    visit.write(collection, listed, connection)


def _topics(visit: Visit) -> list[Asset]:
    host, port = address_in(visit.text(_SERVERS))
    visit.use_host(host)
    names = [name.strip() for text in visit.texts("topic topics") for name in text.split(",")]
    if visit.is_on("topicInField"):
        names = [visit.value_of(visit.text("topicField"))]
    refs = (dataset_named(f"kafka://{host}" + f":{port}" * bool(port), name).ref for name in names)
    return [Asset(ref, ref.name, "topic", external=True) for ref in refs]


def _consume(visit: Visit) -> None:
    renamed = {
        one.attributes.get("kafkaName"): one.text.strip() for one in visit.each("OutputField")
    }
    for id in map(visit.read, _topics(visit)):
        for part, column in (("key", "key"), ("message", WHOLE)):
            name = visit.text(f"{part}Field/outputName {part}_field") or renamed.get(part) or part
            visit.row.put(replace(visit.column(id, column, name), is_document=True))


def _produce(visit: Visit) -> None:
    parts = (("key", "keyField key_field"), (WHOLE, "messageField message_field"))
    columns = [(column, one) for column, paths in parts for one in visit.fields(paths)]
    for topic in _topics(visit):
        visit.write(topic, columns)


def _elsewhere(system: str, parts: str, *, is_written: bool, column: str = "name") -> Effect:
    """A table in `system`, whose name has the values at `parts`."""

    def effect(visit: Visit) -> None:
        if system == "bigquery" and (query := visit.text("query")):
            project = Connection(system, system, database=visit.text("project_id"))
            visit.row = run_sql(visit, project, query)
            return
        ref = Ref(system, tuple(visit.texts(parts)) or ("",))
        table = Asset(ref, ref.name, "table", external=system != "bigquery")
        if is_written:
            visit.write(table, pairs(visit, FIELDS, column, "field name") or None)
            return
        id = visit.read(table)
        for item in visit.each(FIELDS):
            visit.row.put(visit.column(id, visit.text(column, item), visit.text("name", item)))

    return effect


_STATUS = adds("result/code result/response_time")
_BIGQUERY, _SHEET = "project_id dataset_id table_id", "spreadsheetKey worksheetId"

RULES = {
    "Rest": rule("calls a REST service", _request("GET"), _STATUS),
    "Http": rule("fetches a URL", _request("GET"), _STATUS),
    "HttpPost": rule("posts to a URL", _request("POST"), _STATUS),
    "WebServiceLookup ODataInput": rule(
        "calls a web service",
        lambda visit: visit.read(call(visit, "/".join(visit.texts("url wsURL entity_set")))),
        opaque,
    ),
    "MongoDbInput": rule("reads a collection", _mongo_input),
    "MongoDbOutput MongoDbDelete": rule("changes a collection", _mongo_output),
    "KafkaConsumer KafkaConsumerInput": rule("reads a topic", _consume, runs_on_batches),
    "BeamKafkaConsume": rule("reads a topic", _consume),
    "KafkaProducerOutput BeamKafkaProduce": rule("writes to a topic", _produce),
    "BeamBQInput": rule("reads BigQuery", _elsewhere("bigquery", _BIGQUERY, is_written=False)),
    "BeamBQOutput": rule("writes to BigQuery", _elsewhere("bigquery", _BIGQUERY, is_written=True)),
    "GoogleSheetsInput": rule("reads a sheet", _elsewhere("sheets", _SHEET, is_written=False)),
    "GoogleSheetsOutput": rule("writes a sheet", _elsewhere("sheets", _SHEET, is_written=True)),
    "SalesforceInput": rule(
        "reads Salesforce", _elsewhere("salesforce", "module", is_written=False, column="field")
    ),
    "SalesforceInsert SalesforceUpdate SalesforceUpsert SalesforceDelete": rule(
        "changes Salesforce", _elsewhere("salesforce", "module", is_written=True)
    ),
    "LDAPInput LDAPOutput": rule("uses LDAP", calls_host("host"), unfollowed("uses a directory")),
    "CassandraInput CassandraOutput SSTableOutput RedisInput RedisOutput SplunkInput MailInput "
    "BeamBigtableInput BeamBigtableOutput BeamPublish BeamSubscribe BeamKinesisConsume "
    "BeamKinesisProduce BeamHiveCatalogInput AzureListener AzureWriter AwsSqSreader JmsConsumer "
    "JmsProducer Jms2Consumer Jms2Producer GoogleAnalytics DorisBulkLoader SFTPPut "
    "DataStreamInput DataStreamOutput Neo4jLoad Neo4jImport Neo4jCypherBuilder": rule(
        "uses another system", unfollowed("exchanges rows with another system")
    ),
}

"""Runs on the Python that has DataHub's SDK: `validate` aspects, `emit` some, or `ingest` a file."""

import json
import os
import sys

from datahub.emitter import mce_builder as names
from datahub.emitter.aspect import ASPECT_MAP
from datahub.emitter.mcp import MetadataChangeProposalWrapper as Proposal
from datahub.emitter.rest_emitter import DatahubRestEmitter
from datahub.emitter.serialization_helper import post_json_transform, pre_json_transform
from datahub.ingestion.run.pipeline import Pipeline
from datahub.metadata import schema_classes as model
from datahub.metadata.urns import Urn
from datahub.specific.dataset import DatasetPatchBuilder


def is_within(given, kept):
    """The SDK drops a field that it does not know, and fills in defaults."""
    if isinstance(given, dict):
        return all(key in kept and is_within(one, kept[key]) for key, one in given.items())
    if isinstance(given, list):
        return len(given) == len(kept) and all(map(is_within, given, kept))
    return given == kept


def validate():
    for method, urn, name, value in json.load(sys.stdin):
        assert Urn.from_string(urn).urn() == urn
        if method == "PATCH":
            (operation,) = value["patch"]
            builder, tag = DatasetPatchBuilder(urn), operation["path"].rpartition("/")[2]
            builder.add_tag(
                model.TagAssociationClass(tag, operation.get("value", {}).get("context"))
            )
            theirs = json.loads(builder.build()[0].aspect.value)
            theirs["patch"][0] |= {"op": operation["op"]}
            assert is_within(value, theirs), (value, theirs)
        else:
            aspect = ASPECT_MAP[name].from_obj(post_json_transform(value))
            assert aspect.validate(), (name, value)
            assert is_within(value, pre_json_transform(aspect.to_obj())), (name, value)
        print(name)


def emit(url, api):
    emitter = DatahubRestEmitter(
        url, os.environ["DATAHUB_GMS_TOKEN"], openapi_ingestion=api == "openapi"
    )
    odd, table = (
        names.make_dataset_urn("s3", "lake/a,b(1)"),
        names.make_dataset_urn("postgres", "db.s.t"),
    )
    field, stamps = names.make_schema_field_urn, model.ChangeAuditStampsClass()
    flow = model.FineGrainedLineageClass(
        "FIELD_SET", "FIELD", [field(odd, "x,1")], [field(table, "y")]
    )
    one = model.AssertionStdParametersClass(value=model.AssertionStdParameterClass("1", "NUMBER"))
    volume = model.VolumeAssertionInfoClass(
        "ROW_COUNT_TOTAL", table, model.RowCountTotalClass("GREATER_THAN", one)
    )
    job = names.make_data_job_urn("airflow", "nightly", "load")
    for urn, aspect in (
        (table, model.UpstreamLineageClass([model.UpstreamClass(odd, "COPY")], [flow])),
        (table, model.GlobalTagsClass([model.TagAssociationClass("urn:li:tag:old")])),
        (job, model.DataJobInputOutputClass([table], [names.make_dataset_urn("hive", "out")])),
        ("urn:li:chart:(looker,1)", model.ChartInfoClass("Chart", "", stamps, inputs=[table])),
        ("urn:li:assertion:rows", model.AssertionInfoClass("VOLUME", volumeAssertion=volume)),
    ):
        emitter.emit(Proposal(entityUrn=urn, aspect=aspect))
    for patch in (
        DatasetPatchBuilder(table).add_tag(model.TagAssociationClass("urn:li:tag:new")).build()
    ):
        emitter.emit(patch)


def ingest(url, file):
    """As `datahub ingest` does, but for its check for a newer version, which leaves loopback."""
    sink = {"server": url, "token": os.environ["DATAHUB_GMS_TOKEN"], "mode": "SYNC"}
    recipe = {
        "source": {"type": "file", "config": {"path": file}},
        "sink": {"type": "datahub-rest", "config": sink},
    }
    pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
    pipeline.run()
    pipeline.raise_from_status(raise_warnings=True)


{"validate": validate, "emit": emit, "ingest": ingest}[sys.argv[1]](*sys.argv[2:])

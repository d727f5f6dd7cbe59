"""Keep files on S3, with boto3's own credentials and endpoint."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lineal.model.errors import InputError


def is_s3(location: str) -> bool:
    return location.lower().startswith("s3://")


def upload(file: Path, url: str) -> None:
    with _client(url) as (client, bucket, key):
        client.upload_file(str(file), bucket, key)


def download(url: str, file: Path) -> str:
    """Gives the time at which it was written."""
    with _client(url) as (client, bucket, key):
        client.download_file(bucket, key, str(file))
        return str(client.head_object(Bucket=bucket, Key=key)["LastModified"].isoformat())


def read(url: str) -> bytes:
    with _client(url) as (client, bucket, key):
        return bytes(client.get_object(Bucket=bucket, Key=key)["Body"].read())


def names_under(url: str) -> list[str]:
    """The rest of each key that starts with this folder."""
    with _client(url) as (client, bucket, key):
        prefix = f"{key.rstrip('/')}/".lstrip("/")
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [one["Key"][len(prefix) :] for page in pages for one in page.get("Contents", ())]


def delete(url: str) -> None:
    with _client(url) as (client, bucket, key):
        client.delete_object(Bucket=bucket, Key=key)


@contextmanager
def _client(url: str) -> Iterator[tuple[Any, str, str]]:
    try:
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        hint = "Install Lineal with its `s3` extra: pip install '.[s3]' in its folder."
        raise InputError(f"{url} cannot be reached without boto3.", hint) from None
    bucket, _, key = url[len("s3://") :].partition("/")
    try:
        settings = sorted(pair for pair in os.environ.items() if pair[0].startswith("AWS_"))
        yield _client_for(tuple(settings)), bucket, key
    except (Boto3Error, BotoCoreError, ClientError) as error:
        hint = "Check that it is there, and the AWS credentials in the environment."
        raise InputError(f"Cannot use {url}: {error}", hint) from None


@cache
def _client_for(_environment: object) -> Any:
    from boto3.session import Session
    from botocore.config import Config

    patience = Config(connect_timeout=10, retries={"mode": "standard"})
    return Session().client("s3", config=patience)

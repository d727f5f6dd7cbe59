"""Keep files on S3, with boto3's own credentials and endpoint."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from lineal.model.errors import InputError

T = TypeVar("T")

_AT_ONCE = 4


def is_s3(location: str) -> bool:
    return location.lower().startswith("s3://")


def upload_folder(folder: Path, url: str, *, last: str) -> None:
    """The file called `last` arrives only if all the others have."""

    def put(name: str) -> None:
        upload(folder / name, f"{url}/{name}")

    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    if last not in names:
        raise InputError(f"Cannot upload {folder}: it has no {last}.")
    _each(put, [name for name in names if name != last])
    put(last)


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


def read_all(url: str, names: Sequence[str]) -> list[bytes]:
    """Of files in a folder."""
    return _each(lambda name: read(f"{url}/{name}"), names)


def names_under(url: str) -> list[str]:
    """The rest of each key that starts with this folder."""
    with _client(url) as (client, bucket, key):
        prefix = f"{key.rstrip('/')}/".lstrip("/")
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [one["Key"][len(prefix) :] for page in pages for one in page.get("Contents", ())]


def delete(url: str) -> None:
    with _client(url) as (client, bucket, key):
        client.delete_object(Bucket=bucket, Key=key)


def _each(work: Callable[[str], T], names: Sequence[str]) -> list[T]:
    """The first goes alone, so that a bucket that is not there costs one wait."""
    from concurrent.futures import ThreadPoolExecutor

    first = [*map(work, names[:1])]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [*first, *pool.map(work, names[1:])]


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

"""Storage in S3, with the variables and the credentials that the program takes."""

import base64
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    NoCredentialsError,
    ParamValidationError,
    PartialCredentialsError,
    ProfileNotFound,
)

from .errors import BadInput, Failure
from .places import File, is_litter


@cache
def client() -> Any:
    profile = (None, ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"], None, None)
    session = botocore.session.Session(session_vars={"profile": profile})
    # As in the program, keys in variables do without a profile that is missing.
    is_missing = session.profile not in (None, "default", *session.available_profiles)
    if is_missing and os.environ.get("AWS_ACCESS_KEY_ID"):
        session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
        session.set_config_variable("config_file", os.devnull)
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
    session.set_config_variable("region", region)
    # The program knows no instance's role, and to look for one would call the metadata address.
    session.get_component("credential_provider").remove("iam-role")
    config = Config(
        connect_timeout=10,
        read_timeout=30,
        retries={"mode": "standard"},
        request_checksum_calculation="when_required",
    )
    return boto3.Session(botocore_session=session).client("s3", config=config)


def split(place: str) -> tuple[str, str]:
    bucket, _, key = place.removeprefix("s3://").partition("/")
    return bucket, key


@contextmanager
def explained(place: str, *, may_be_absent: bool = False) -> Iterator[None]:
    try:
        yield
    except (NoCredentialsError, PartialCredentialsError) as fault:
        raise BadInput(
            f"{place} needs credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or AWS_PROFILE."
        ) from fault
    except (ParamValidationError, ProfileNotFound, ValueError) as fault:
        raise BadInput(f"{place}: {' '.join(str(fault).split())}") from fault
    except ClientError as fault:
        code = fault.response["Error"].get("Code")
        if not (may_be_absent and code in ("NoSuchKey", "404")):
            raise (BadInput if code == "NoSuchBucket" else Failure)(f"{place}: {fault}") from fault
    except BotoCoreError as fault:
        raise Failure(f"{place}: {fault}") from fault


def pages(folder: str, **options: str) -> Iterator[dict[str, Any]]:
    bucket, prefix = split(folder)
    with explained(folder):
        paginator = client().get_paginator("list_objects_v2")
        yield from paginator.paginate(Bucket=bucket, Prefix=prefix, **options)


class S3:
    def names(self, folder: str) -> list[str]:
        keys = set()
        for page in pages(folder, Delimiter="/"):
            keys |= {each["Key"] for each in page.get("Contents", [])}
            keys |= {each["Prefix"] for each in page.get("CommonPrefixes", [])}
        # A console marks a folder with an empty object of its name.
        return list({key.removeprefix(split(folder)[1]) for key in keys} - {"", "/"})

    def files(self, folder: str) -> Iterator[File]:
        for page in pages(folder):
            for each in page.get("Contents", []):
                below = each["Key"].removeprefix(split(folder)[1])
                if not any(map(is_litter, below.split("/"))):
                    yield File(below, each["Size"], each["ETag"])

    def file(self, place: str) -> File | None:
        bucket, key = split(place)
        with explained(place, may_be_absent=True):
            head = client().head_object(Bucket=bucket, Key=key)
            return File("", head["ContentLength"], head["ETag"])
        return None

    def read(self, place: str) -> bytes | None:
        bucket, key = split(place)
        with explained(place, may_be_absent=True):
            return bytes(client().get_object(Bucket=bucket, Key=key)["Body"].read())
        return None

    def write(self, place: str, content: bytes) -> None:
        bucket, key = split(place)
        # Object Lock needs a checksum. boto3 would send its own in a trailer, which fewer
        # servers take.
        checksum = base64.b64encode(hashlib.sha256(content).digest()).decode()
        with explained(place):
            client().put_object(
                Bucket=bucket,
                Key=key,
                Body=content,
                ChecksumAlgorithm="SHA256",
                ChecksumSHA256=checksum,
            )

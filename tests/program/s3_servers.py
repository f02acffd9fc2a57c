"""S3 servers and a role's agent, on loopback."""

import base64
import hashlib
import io
import json
import logging
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from werkzeug import Request, Response
from werkzeug.serving import make_server

logging.getLogger("werkzeug").setLevel(logging.ERROR)


def plain_environment():
    """With nothing that could lead to AWS, a proxy or someone's credentials."""
    return dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull) | {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    }


@contextmanager
def serving(app, **options):
    server = make_server("127.0.0.1", 0, app, threaded=True, **options)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"{'https' if server.ssl_context else 'http'}://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@dataclass
class Store:
    url: str
    keys: dict[str, str] = field(default_factory=dict)  # as the AWS_* variables

    def client(self, service="s3"):
        with patch.dict(os.environ, plain_environment(), clear=True):
            return boto3.client(
                service,
                endpoint_url=self.url,
                region_name="us-east-1",
                config=Config(retries={"total_max_attempts": 1}),
                **{name.lower(): value for name, value in self.keys.items()},
            )


def variables(key):
    names = {
        "AccessKeyId": "AWS_ACCESS_KEY_ID",
        "SecretAccessKey": "AWS_SECRET_ACCESS_KEY",
        "SessionToken": "AWS_SESSION_TOKEN",
    }
    return {variable: key[name] for name, variable in names.items() if name in key}


def policy(action, **more):
    statement = {"Effect": "Allow", "Action": action, **(more or {"Resource": "*"})}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def object_lock_refusal(environ):
    """As a bucket with a default retention answers an upload without the right checksum."""
    request = Request(environ)
    if request.method != "PUT" or request.query_string or "/" not in request.path.strip("/"):
        return None
    body = request.get_data()
    environ["wsgi.input"] = io.BytesIO(body)
    right = base64.b64encode(hashlib.sha256(body).digest()).decode()
    if request.headers.get("x-amz-sdk-checksum-algorithm") == "SHA256" and (
        request.headers.get("x-amz-checksum-sha256") == right
    ):
        return None
    return Response("<Error><Code>InvalidRequest</Code></Error>", 400)


class Moto(Store):
    """Checks every request's signature and permission, and lists three keys to a page."""

    meddle = None  # A test's function that sees each request first, and may answer it.

    def __call__(self, environ, start_response):
        answer = self.meddle and self.meddle(Request(environ))
        return (answer or self.moto)(environ, start_response)

    def add_user(self, actions):
        iam, name = self.client("iam"), os.urandom(6).hex()
        iam.create_user(UserName=name)
        iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=policy(actions))
        return variables(iam.create_access_key(UserName=name)["AccessKey"])

    def assume_role(self):
        iam = self.client("iam")
        trust = policy("sts:AssumeRole", Principal={"AWS": "*"})
        role = iam.create_role(RoleName="job", AssumeRolePolicyDocument=trust)["Role"]
        iam.put_role_policy(RoleName="job", PolicyName="job", PolicyDocument=policy("s3:*"))
        assumed = self.client("sts").assume_role(RoleArn=role["Arn"], RoleSessionName="job")
        return variables(assumed["Credentials"])


@contextmanager
def moto():
    from moto import settings
    from moto.s3.responses import S3Response
    from moto.server import DomainDispatcherApplication, create_backend_app

    check = S3Response._authenticate_and_authorize_s3_action

    def check_as_sent(response, **names):
        # moto would check a decoded query, and so refuses even boto3's listings of "a/".
        with patch.object(response, "uri", response.request.environ["RAW_URI"]):
            check(response, **names)

    store = Moto("", {"AWS_ACCESS_KEY_ID": "none", "AWS_SECRET_ACCESS_KEY": "yet"})
    store.moto = DomainDispatcherApplication(create_backend_app)
    with serving(store) as store.url, patch.dict(os.environ, MOTO_S3_DEFAULT_MAX_KEYS="3"):
        store.keys = store.add_user("*")
        with (
            patch.object(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0),
            patch.object(S3Response, "_authenticate_and_authorize_s3_action", check_as_sent),
        ):
            yield store


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


@contextmanager
def seaweed(weed, folder):
    keys = {"AWS_ACCESS_KEY_ID": "owner", "AWS_SECRET_ACCESS_KEY": "a/secret+of:the=owner"}
    parts = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = free_ports(len(parts))
    command = [weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
    command += [f"-{part}={port}" for part, port in zip(parts, ports, strict=True)]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=0", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    store = Store(f"http://127.0.0.1:{ports[0]}", keys)
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, env=plain_environment() | keys, stderr=log, cwd=folder)
    try:
        deadline = time.monotonic() + 60
        while True:
            assert process.poll() is None, (folder / "log").read_text()
            try:
                store.client().list_buckets()
                break
            except (BotoCoreError, ClientError):
                assert time.monotonic() < deadline
                time.sleep(0.3)
        yield store
    finally:
        process.kill()
        process.wait()
        for port in ports:
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                left.unlink()

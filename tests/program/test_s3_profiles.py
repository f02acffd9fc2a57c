"""AWS's files of profiles, beside boto3's reading of them. Every endpoint is a mock on loopback."""

import json
import os
import re
from unittest.mock import patch

import pytest
import s3_servers
from mscred_fleet import s3
from werkzeug import Request, Response

ASSUMED = """<R><Result><Credentials><AccessKeyId>{}</AccessKeyId>
<SecretAccessKey>s</SecretAccessKey>
<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>
<AssumedRoleUser><Arn>arn:aws:sts::123456789012:assumed-role/r/s</Arn></AssumedRoleUser></Result></R>"""
ROLE = "arn:aws:iam::123456789012:role/"
CONFIG = """
# The keys' names say where they came from.
[default]
region = eu-west-1
endpoint_url = {url}

[profile "my plant"]  ; a remark
  Region: eu-north-1
  endpoint_url = {url}/not-this
  services = own
  aws_access_key_id = CONFIG
  aws_secret_access_key = s
  s3 =
    region = not-this

[services own]
s3 =
  endpoint_url = {url}

[profile both]
endpoint_url = {url}
aws_access_key_id = CONFIG
aws_secret_access_key = s
aws_session_token = stale
sso_start_url = {url}

[profile process]
aws_access_key_id = CONFIG
aws_secret_access_key = s
endpoint_url = {url}
credential_process = cat "{home}/the keys"

[profile role]
endpoint_url = {url}
role_arn = {role}first
source_profile = default
external_id = a+b

[profile chained]
endpoint_url = {url}
role_arn = {role}second
source_profile = role

[profile web]
endpoint_url = {url}
role_arn = {role}web
web_identity_token_file = {home}/token

[profile ring]
endpoint_url = {url}
role_arn = {role}first
source_profile = ring

[profile sso]
endpoint_url = {url}
sso_session = company
sso_role_name = reader

[profile failing]
endpoint_url = {url}
credential_process = false
"""
CREDENTIALS = """\ufeff[default]\r
aws_access_key_id=DEFAULT\r
aws_secret_access_key=s\r
[both]
aws_access_key_id = CREDENTIALS
aws_secret_access_key = s
"""


@pytest.fixture
def aws(tmp_path, quick):
    """Gives the variables of a user who has those files, and who signed each request to S3."""
    signers = []

    @Request.application
    def service(request):
        scope = re.search(r"Credential=(.*?)/\d+/(.*?)/", request.headers.get("Authorization", ""))
        if request.method == "POST":
            form = request.form
            by = scope[1] if scope else form["WebIdentityToken"]
            key = "-".join(
                filter(None, [by, form["RoleArn"].removeprefix(ROLE), form.get("ExternalId")])
            )
            return Response(ASSUMED.format(key).replace("Result>", form["Action"] + "Result>"))
        assert request.path == "/bucket/model"
        assert request.headers.get("x-amz-security-token") != "stale"
        signers.append((scope[1], scope[2]))
        return Response(quick.model.read_bytes())

    (tmp_path / ".aws").mkdir()
    (tmp_path / "token").write_text("TOKEN")
    keys = {"Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "s"}
    (tmp_path / "the keys").write_text(json.dumps(keys))
    (tmp_path / ".aws/credentials").write_text(CREDENTIALS[1:])
    plain = s3_servers.plain_environment()
    with s3_servers.serving(service) as url:
        (tmp_path / ".aws/config").write_text(CONFIG.format(url=url, home=tmp_path, role=ROLE))
        # If a test goes wrong, nothing leaves loopback.
        variables = {"HOME": str(tmp_path), "https_proxy": url, "AWS_EC2_METADATA_DISABLED": "true"}
        yield {name: plain[name] for name in plain if name[:4] != "AWS_"} | variables, signers


def read_with_both(mscred, environment):
    mscred("info", "s3://bucket/model", env=environment)
    with patch.dict(os.environ, environment, clear=True):
        try:
            s3.S3().read("s3://bucket/model")
        finally:
            s3.client.cache_clear()


@pytest.mark.parametrize(
    ("variables", "signer"),
    [
        ({}, ("DEFAULT", "eu-west-1")),
        ({"AWS_REGION": "us-west-2"}, ("DEFAULT", "us-west-2")),
        (
            {"AWS_ACCESS_KEY_ID": "VARIABLE", "AWS_SECRET_ACCESS_KEY": "s"},
            ("VARIABLE", "eu-west-1"),
        ),
        ({"AWS_PROFILE": "my plant"}, ("CONFIG", "eu-north-1")),
        ({"AWS_PROFILE": "both"}, ("CREDENTIALS", "us-east-1")),
        ({"AWS_PROFILE": "process"}, ("PROCESS", "us-east-1")),
        ({"AWS_PROFILE": "chained"}, ("DEFAULT-first-a+b-second", "us-east-1")),
        ({"AWS_PROFILE": "web"}, ("TOKEN-web", "us-east-1")),
    ],
)
def test_the_program_and_boto3_sign_with_the_same_keys(mscred, aws, variables, signer):
    environment, signers = aws
    read_with_both(mscred, environment | variables)
    assert signers == [signer] * 2


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("absent", 'no profile "absent"'),
        ("ring", "leads back"),
        ("sso", "export-credentials"),
        ("failing", "credential_process"),
    ],
)
def test_a_profile_that_gives_no_keys_does_not_fall_back_on_others(mscred, aws, profile, words):
    environment, signers = aws
    done = mscred("info", "s3://bucket/model", status=2, env=environment | {"AWS_PROFILE": profile})
    assert words in done.stderr
    assert not signers


def test_keys_in_variables_need_no_profile(mscred, aws):
    environment, signers = aws
    environment |= {"AWS_ACCESS_KEY_ID": "VARIABLE", "AWS_SECRET_ACCESS_KEY": "s"}
    environment |= {"AWS_PROFILE": "absent", "AWS_ENDPOINT_URL": environment["https_proxy"]}
    read_with_both(mscred, environment)
    assert signers == [("VARIABLE", "us-east-1")] * 2


def test_a_file_from_notepad_reads_and_a_bad_line_is_not_shown(mscred, aws, tmp_path):
    environment, signers = aws
    (tmp_path / "keys").write_text(CREDENTIALS)
    environment |= {"AWS_SHARED_CREDENTIALS_FILE": "~/keys"}
    mscred("info", "s3://bucket/model", env=environment)
    assert signers == [("DEFAULT", "eu-west-1")]
    (tmp_path / "keys").write_text(CREDENTIALS + "my secret\n")
    error = mscred("info", "s3://bucket/model", status=2, env=environment).stderr
    assert "keys, line 7" in error
    assert "my secret" not in error

"""What the program takes from the system, if the system has it."""

import os
import ssl

import s3_servers
from werkzeug import Response


def test_a_zone_is_known_without_the_systems_files(mscred, quick, tmp_path):
    def scores(**variables):
        flags = ["--timezone", "America/Argentina/Buenos_Aires", "--scores", tmp_path / "s.csv"]
        mscred("detect", quick.model, quick.test, *flags, env=os.environ | variables)
        return (tmp_path / "s.csv").read_text()

    assert scores(TZDIR=str(tmp_path / "none")) == scores()


def test_the_usual_variable_names_the_authorities(mscred, quick, certificates):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificates.authority.issue_cert("127.0.0.1").configure_cert(context)
    with s3_servers.serving(Response(quick.model.read_bytes()), ssl_context=context) as url:
        keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_ENDPOINT_URL": url}
        environment = s3_servers.plain_environment() | keys
        trusting = environment | {"SSL_CERT_FILE": str(certificates.ca)}
        mscred("info", "s3://bucket/model", env=trusting)
        done = mscred("info", "s3://bucket/model", status=1, env=environment)
    assert "certificate" in done.stderr

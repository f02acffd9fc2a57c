"""The real servers that sources and sinks talk to, each on a free loopback port."""

import email
import email.policy
import json
import shutil
import socket
import ssl
import subprocess
import urllib.request
from pathlib import Path

import paho.mqtt.client as paho
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from s3_servers import free_ports
from serving import wait_for

UNPACKED = Path(__file__).parents[2] / "build/servers/usr"


def server_program(name):
    found = shutil.which(name, path=f"{UNPACKED}/bin:{UNPACKED}/sbin") or shutil.which(name)
    return found or pytest.skip(f"{name} is missing; `scripts/install.sh test` fetches it")


class Certificates:
    """An authority, a certificate for 127.0.0.1, and one for another name."""

    def __init__(self, folder):
        self.authority = trustme.CA()
        self.ca, self.good, self.misnamed = (folder / f"{it}.pem" for it in ("ca", "good", "other"))
        self.authority.cert_pem.write_to_path(self.ca)
        for path, name in (self.good, "127.0.0.1"), (self.misnamed, "other.invalid"):
            self.authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(path)

    def client_context(self):
        return ssl.create_default_context(cafile=self.ca)


class Service:
    """It keeps its port and its folder over a restart."""

    def __init__(self, folder):
        self.folder = folder / type(self).__name__
        self.folder.mkdir()
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        log = self.folder / "log"
        with log.open("a") as file:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=file, stderr=file)

        def is_ready():
            assert self.process.poll() is None, log.read_text()
            try:
                return self.answers()
            except OSError:
                return False

        wait_for(is_ready, 60)

    def answers(self):
        with urllib.request.urlopen(f"{self.url}/-/ready", timeout=10):
            return True

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def get(self, path):
        with urllib.request.urlopen(f"{self.url}/{path}", timeout=10) as reply:
            return json.load(reply)


class Mosquitto(Service):
    """With a certificate it speaks TLS, and with a password it wants that of the user "plant"."""

    def __init__(self, folder, certificate=None, password=None):
        super().__init__(folder)
        self.url = f"mqtt{'s' if certificate else ''}://127.0.0.1:{self.port}"
        lines = ["user root", "persistence true", "max_queued_messages 100000"]
        lines += [f"listener {self.port} 127.0.0.1", "set_tcp_nodelay true"]
        lines += [f"certfile {certificate}", f"keyfile {certificate}"] if certificate else []
        lines += ["password_file passwords" if password else "allow_anonymous true"]
        if password:
            command = [
                server_program("mosquitto_passwd"),
                "-c",
                "-b",
                "passwords",
                "plant",
                password,
            ]
            subprocess.run(command, cwd=self.folder, check=True)
        (self.folder / "conf").write_text("\n".join(lines) + "\n")
        self.command = [server_program("mosquitto"), "-c", "conf"]

    def answers(self):
        with socket.create_connection(("127.0.0.1", self.port)):
            return True


class MqttPeer:
    """Publishes, and keeps the messages of a topic."""

    def __init__(self, broker, topic=None, context=None, password=None):
        self.messages = []
        ready = []
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda *_: self.client.subscribe(topic or "nothing", 1)
        self.client.on_subscribe = lambda *_: ready.append(True)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        if context:
            self.client.tls_set_context(context)
        if password:
            self.client.username_pw_set("plant", password)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        wait_for(lambda: ready)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic, *payloads, retain=False):
        """Returns once the broker has them all."""
        texts = [json.dumps(it) if isinstance(it, dict) else it for it in payloads]
        for sent in [self.client.publish(topic, text, 1, retain) for text in texts]:
            sent.wait_for_publish(30)

    def received(self, topic):
        return [json.loads(one.payload) for one in self.messages if one.topic == topic]


class Prometheus(Service):
    """`history` maps each series, as `name{label="value"}`, to a pandas series by seconds."""

    def __init__(self, folder, history=None, config=None):
        super().__init__(folder)
        (self.folder / "config.yml").write_text(json.dumps(config or {}))
        if history:
            lines = [
                f"{name} {value} {time}\n"
                for name, values in sorted(history.items())
                for time, value in values.items()
            ]
            (self.folder / "history").write_text("".join(lines) + "# EOF\n")
            load = "tsdb create-blocks-from --max-block-duration=500h -q openmetrics history data"
            subprocess.run([server_program("promtool"), *load.split()], cwd=self.folder, check=True)
        self.command = [
            server_program("prometheus"),
            "--config.file=config.yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.retention.time=1y",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]


class Alertmanager(Service):
    def __init__(self, folder, webhook):
        super().__init__(folder)
        route = {
            "receiver": "hook",
            "group_by": ["..."],
            "group_wait": "0s",
            "group_interval": "1s",
        }
        config = {
            "route": route,
            "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook}]}],
        }
        (self.folder / "config.yml").write_text(json.dumps(config))
        self.command = [
            server_program("prometheus-alertmanager"),
            "--config.file=config.yml",
            "--storage.path=data",
            "--cluster.listen-address=",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]

    def firing(self):
        return self.get("api/v2/alerts")


class MailServer:
    """With a certificate it wants STARTTLS, and with a password that of the user "plant"."""

    def __init__(self, certificate=None, password=None, insists=True):
        (self.port,) = free_ports(1)
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.mails, self.recipients, self.logins = [], [], []
        self.refusals = {}
        self.options = {"server_hostname": "mail.invalid"}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.options |= {"tls_context": context, "require_starttls": insists}
        if password:

            def authenticator(*arguments):
                self.logins.append(arguments[-1])
                is_right = arguments[-1] == (b"plant", password.encode())
                return AuthResult(success=is_right, handled=False)

            self.options |= {"authenticator": authenticator, "auth_require_tls": bool(certificate)}
            self.options["auth_required"] = bool(certificate)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if not self.controller.loop.is_closed():
            self.stop()

    def start(self):
        self.controller = Controller(self, "127.0.0.1", self.port, ready_timeout=30, **self.options)
        self.controller.start()

    def stop(self):
        self.controller.stop(no_assert=True)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):
        self.recipients.append(envelope.rcpt_tos)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

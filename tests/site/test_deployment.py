"""docker-compose.yml, without a Docker engine: its own commands and environment, as plain processes behind TLS.

Only the places differ. Each service's name and port becomes a free port of loopback, and the volume a folder.
"""

import json
import os
import re
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.fixtures.services import SERVICES, Process, free_port, wait_for
from tests.llvm import CORPUS

ROOT = Path(__file__).parents[2]
REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"
DOT_ENV = {"POSTGRES_PASSWORD": "p/ss@word#1", "REDIS_PASSWORD": "0123abcd", "COROTRIAGE_URL": "https://localhost"}
PASSWORD = "funclets all the way"


def compose_config(**variables):
    program = shutil.which("docker-compose") or ROOT / ".tools" / "bin" / "docker-compose"
    command = [program, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("name", DOT_ENV)
def test_nothing_starts_on_a_default(name):
    done = compose_config(**{**DOT_ENV, name: ""})
    assert done.returncode and name in done.stderr


def test_each_service_has_a_health_check_and_only_the_server_has_a_port():
    services = json.loads(compose_config(**DOT_ENV).stdout)["services"]
    assert {name for name in services if "healthcheck" in services[name]} == {"web", "worker", "redis", "postgres"}
    ports = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]


def test_the_image_is_not_root_and_gets_all_that_it_copies():
    dockerfile, let_in = (ROOT / "Dockerfile").read_text(), (ROOT / ".dockerignore").read_text().split("\n")
    assert int(re.findall(r"(?m)^USER (\d+)", dockerfile)[-1]) > 0
    copied = " ".join(re.findall(r"(?m)^COPY (.*) \S+$", dockerfile)).split()
    assert copied and all((ROOT / path).exists() and f"!{path}" in let_in for path in copied)


class Deployment:
    def __init__(self, machine, postgresql, url, stack):
        self.port, self._stack = free_port(), stack
        text = compose_config(**{**DOT_ENV, "COROTRIAGE_URL": url}).stdout
        database = postgresql.new_database().rpartition("/")[2]
        places = {
            "@postgres:5432/corotriage": f"@127.0.0.1:{postgresql.port}/{database}",
            "@redis:": "@127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "5432": str(postgresql.port),
            "6379": str(free_port()),
            "8000": str(self.port),
        }
        text = re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)
        self._services = json.loads(text)["services"]
        self._machines = {name: machine(opts=[22]) for name in self._services}
        demand_password(postgresql, database, self._services["postgres"]["environment"])

    def environment(self, name):
        machine = self._machines[name]
        path = os.pathsep.join(map(str, [machine.folder / "bin", Path(sys.executable).parent, SERVICES / "bin"]))
        return {"PATH": path, "COROTRIAGE_HOME": str(machine.home), **self._services[name].get("environment", {})}

    def run(self, name, *command, **options):
        """`docker compose run`."""
        command = command or self._services[name]["command"]
        return subprocess.run(command, env=self.environment(name), capture_output=True, text=True, **options)

    def is_healthy(self, name):
        return self.run(name, *self._services[name]["healthcheck"]["test"][1:]).returncode == 0

    def up(self, name, *more):
        folder = self._machines[name].folder
        command = [*self._services[name]["command"], *more]
        process = Process(command, folder / f"{name}.log", env=self.environment(name), cwd=folder).start()
        self._stack.callback(lambda: (process.stop(), print(process.output)))
        wait_for(lambda: process.popen.poll() is not None or self.is_healthy(name), f"{name} to be healthy")
        assert process.popen.poll() is None


def demand_password(postgresql, database, environment):
    """As the postgres image does with its variables."""
    rules = postgresql.log.with_name("data") / "pg_hba.conf"
    rules.write_text(f"host {database} all 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    user, password = environment["POSTGRES_USER"], environment["POSTGRES_PASSWORD"]
    with psycopg.connect(host="127.0.0.1", port=postgresql.port, user=user, dbname="postgres") as connection:
        connection.execute(f"ALTER ROLE {user} PASSWORD '{password}'; SELECT pg_reload_conf()")


@contextmanager
def tls_proxy(port, target, certificate):
    """The least that a proxy can do: it decrypts, and adds no header."""
    key = certificate.with_suffix(".key")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost".split()  # noqa: SIM905
    openssl = [SERVICES / "bin" / "openssl", *request, "-keyout", key, "-out", certificate]
    subprocess.run(openssl, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def relay(connection, *_):
        with (
            suppress(OSError),
            context.wrap_socket(connection, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", target)) as inner,
        ):
            while True:
                source = select.select([outer, inner], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", port), relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            proxy.shutdown()


def test_a_team_starts_it_logs_in_and_uses_it_from_ci(machine, postgresql, tmp_path):
    port, certificate = free_port(), tmp_path / "localhost.pem"
    url = f"https://localhost:{port}"
    with ExitStack() as stack:
        team = Deployment(machine, postgresql, url, stack)
        stack.enter_context(tls_proxy(port, team.port, certificate))
        assert team.is_healthy("postgres")
        team.up("redis", "--bind", "127.0.0.1")
        assert "needs accounts" in team.run("web", timeout=60).stderr

        assert team.run("web", "corotriage", "accounts", "add", "lead", input=PASSWORD + "\n").returncode == 0
        checked = team.run("web", "corotriage", "manage", "check", "--deploy", "--fail-level", "WARNING")
        assert "no issues (0 silenced)" in checked.stdout
        assert not team.is_healthy("worker")
        team.up("web")
        team.up("worker")

        trust = ssl.create_default_context(cafile=certificate)
        browser = stack.enter_context(httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=60))
        page = browser.get("/status/", follow_redirects=True)
        assert page.url == f"{url}/login/?next=/status/" and "max-age" in page.headers["Strict-Transport-Security"]
        assert "Secure" in submit(browser, "/login/", username="lead", password=PASSWORD).headers["Set-Cookie"]
        assert "opt-22" in browser.get("/status/").text
        token = re.search(r"<pre>(\S+)</pre>", submit(browser, "/account/", action="token", label="CI").text)[1]

        ci = machine(opts=[], SSL_CERT_FILE=str(certificate), COROTRIAGE_TOKEN=token, no_proxy="*")
        (case,) = json.loads(ci.run("run", "--server", url, "--json", REPORT).stdout)["cases"]
        assert case["done"] and case["results"]["opt-22"]["outcome"] == "invalid-output"
        assert not ci.home.exists()

        submit(browser, "/account/tokens/1/revoke/")
        refused = ci.run("run", "--server", url, REPORT)
        assert refused.returncode == 2 and "revoked" in refused.stderr
        untrusting = machine(opts=[], no_proxy="*").run("run", "--server", url, REPORT)
        assert untrusting.returncode == 3 and "certificate" in untrusting.stderr


def submit(browser, path, **fields):
    fields["csrfmiddlewaretoken"] = browser.cookies["corotriage_csrf"]
    return browser.post(path, data=fields, headers={"Origin": str(browser.base_url).rstrip("/")})


def test_no_name_but_loopback_is_served_without_accounts(machine):
    done = machine(opts=[], COROTRIAGE_ALLOWED_HOSTS="triage.test").run("serve", "--port", 0)
    assert done.returncode == 2 and "corotriage accounts add" in done.stderr


def test_the_deployment_checks_are_clean_on_a_laptop_and_not_for_a_team_without_tls(machine):
    check = ("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert machine(opts=[]).run(*check).returncode == 0
    assert "security.W008" in machine(opts=[], COROTRIAGE_URL="http://triage.test").run(*check).stderr

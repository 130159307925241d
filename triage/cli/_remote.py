"""`corotriage run --server`: the cases go to a shared instance, through its API."""

import os
import ssl
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import httpx

from splitter.input import is_bitcode
from splitter.ir.errors import IRError
from triage import intake
from triage.cases.storage.storable import storable
from triage.intake import Options, parcels
from triage.report.printable import printable

from . import _machine
from ._exits import Refused, Unfinished
from ._taken import Json, Taken
from ._terminal import progress_bar

if TYPE_CHECKING:
    from triage.cases.work.foreground import Progress

    from ._project import Project


SHORTEST_PAUSE, LONGEST_PAUSE = 0.05, 2.0
AWAY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
ABOUT_THE_FILE = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


def run_there(
    url: str,
    inputs: "list[Path] | Project",
    names: Sequence[str],
    options: Options,
    expected: str | None,
    *,
    oracle: bool,
    again: bool,
    wait: float,
) -> tuple[list[Json], list[Json]]:
    """A case for each usable file, and an error for each other. The server runs everything; we wait for `names`."""
    with connected(url, wait) as server, progress_bar() as progress:
        server.check_names(names)
        if isinstance(inputs, list):
            taken = _send_files(server, inputs, options, expected, again=again, progress=progress)
        else:
            taken = inputs.send(server, options, progress)
            for case_id in taken.case_ids if again else ():
                server.call("POST", f"cases/{case_id}/again")

        case_ids = taken.case_ids
        cases = []
        for number, case_id in enumerate(case_ids):
            progress("Running", number, len(case_ids))
            cases.append(server.wait_for(case_id, lambda case: _narrowed(case, names, oracle=oracle)))
    return taken.as_json(cases)


def _send_files(
    server: "Server", files: list[Path], options: Options, expected: str | None, *, again: bool, progress: "Progress"
) -> Taken:
    stored, unusable = {}, {}
    for number, file in enumerate(files):
        progress("Sending", number, len(files))
        try:
            stored[file] = server.upload(file, options, expected, again=again)["id"]
        except IRError as error:
            unusable[file] = error
    return Taken.of_files(stored, unusable)


def _with_its_files(file: Path, options: Options) -> bytes | None:
    """C++ whose headers or crash script lie here, packed with them. None if the file alone says it all."""
    if intake.ends_in(file.name, (".ll", ".bc")) or file.stat().st_size > _machine.limits().file_size:
        return None
    registry, limits = _machine.registry(), _machine.limits()
    if is_bitcode(data := file.read_bytes()):
        return None
    report = intake.read_file(file, options, registry=registry, limits=limits)
    with suppress(IRError):
        if report == intake.read(data, file.name, options, registry=registry, limits=limits):
            return None
    return parcels.pack(report)


def _narrowed(case: Json, names: Sequence[str], *, oracle: bool) -> Json:
    """The case with the results that were asked for, and done when they are."""
    results = {name: result for name, result in case["results"].items() if not names or name in names}
    has_run = bool(results) and all(result["outcome"] != "pending" for result in results.values())
    is_checked = bool(names) and all(result["oracle"] != "pending" for result in results.values())
    is_checked = is_checked and not case.get("reviewing")
    return {**case, "results": results, "done": has_run and (case["done"] or is_checked or not oracle)}


@contextmanager
def connected(url: str, wait: float) -> Iterator["Server"]:
    """It follows no redirect, so the token goes nowhere else. Certificates are checked against the system's."""
    if not url.startswith(("http://", "https://")):
        raise click.UsageError(f"--server takes an address that starts with https:// or http://, not {url!r}")
    token = os.environ.get("COROTRIAGE_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Refused("COROTRIAGE_TOKEN holds something else than a token")
    try:
        client = httpx.Client(
            base_url=url.rstrip("/") + "/api/",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            verify=ssl.create_default_context(),
            timeout=httpx.Timeout(300, connect=10),
        )
    except httpx.InvalidURL as error:
        raise click.UsageError(f"--server: {error}") from error
    with client:
        yield Server(client, wait)


class Server:
    """Gives up once nothing has moved for `patience` seconds. Until then it outlasts restarts and outages."""

    def __init__(self, client: httpx.Client, patience: float) -> None:
        self._client, self._patience = client, patience
        self._deadline = 0.0  # a server that has never answered is not waited for: its address may be wrong
        self._pause = SHORTEST_PAUSE

    def check_names(self, names: Sequence[str]) -> None:
        known = [each["name"] for each in self.call("GET", "status")["implementations"]]
        for name in names:
            if name not in known:
                raise Refused(printable(f"The server has no implementation {name!r}. It has: {', '.join(known)}."))

    def upload(self, file: Path, options: Options, expected: str | None, *, again: bool) -> Json:
        """Raises IRError. Sending twice is harmless, since the same content is one case."""
        name = intake.name_of(file)
        try:
            with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:
                # A pipe cannot be read a second time.
                content = (_with_its_files(file, options) or source) if file.is_file() else source.read()
                files = {"file": (storable(name), content)}
                if expected is not None:
                    files["expect"] = ("expected", expected.encode())
                answer = self._ask("POST", "cases", data=asdict(options), files=files)
        except OSError as error:
            raise IRError(f"the file cannot be read: {error.strerror}") from error
        case = self._accepted(answer)
        if again and answer.status_code != HTTPStatus.CREATED:
            return self.call("POST", f"cases/{case['id']}/again")
        return case

    def call(self, method: str, path: str, **body: Any) -> Json:
        """Raises IRError if the server cannot use a file that it was sent."""
        return self._accepted(self._ask(method, path, **body))

    def _accepted(self, answer: httpx.Response) -> Json:
        self._note_progress()
        if answer.status_code in ABOUT_THE_FILE:
            problem = _problem(answer)
            raise IRError(problem["message"], problem.get("line") or 0)
        return self._json(answer)

    def wait_for(self, case_id: int, narrow: Callable[[Json], Json]) -> Json:
        """The case once it is done, or as it stands when patience has run out."""
        earlier = None
        while not (case := narrow(self._json(self._ask("GET", f"cases/{case_id}"))))["done"]:
            outcomes = [(result["outcome"], result["oracle"]) for result in case["results"].values()]
            if earlier not in (None, outcomes):
                self._note_progress()
            earlier = outcomes
            if not self._rest():
                return case
        if earlier is not None:
            self._note_progress()
        return case

    def _ask(self, method: str, path: str, **body: Any) -> httpx.Response:
        while True:
            try:
                answer = self._client.request(method, path, **body)
                if answer.status_code not in AWAY:
                    return answer
                why = _problem(answer)["message"]
            except httpx.TransportError as error:
                why = str(error) or type(error).__name__
            if not self._rest():
                raise Unfinished(printable(f"{self._client.base_url.netloc.decode()} does not answer: {why}"))

    def _json(self, answer: httpx.Response) -> Json:
        if answer.is_success and _is_json(answer):
            body: Json = answer.json()
            return body
        message = printable(_problem(answer)["message"])
        if answer.status_code == HTTPStatus.UNAUTHORIZED:
            message += " This command takes the token from COROTRIAGE_TOKEN."
        raise Unfinished(message) if answer.is_server_error else Refused(message)

    def _note_progress(self) -> None:
        self._deadline, self._pause = time.monotonic() + self._patience, SHORTEST_PAUSE

    def _rest(self) -> bool:
        """Sleeps a little longer each time. False if it is time to give up."""
        if time.monotonic() >= self._deadline:
            return False
        time.sleep(self._pause)
        self._pause = min(self._pause * 1.3, LONGEST_PAUSE)
        return True


def _is_json(answer: httpx.Response) -> bool:
    return bool(answer.headers.get("Content-Type", "").startswith("application/json"))


def _problem(answer: httpx.Response) -> Json:
    """Our API's error, or else words for what a proxy or another program has said."""
    body = answer.json() if _is_json(answer) else None
    if isinstance(body, dict) and isinstance(error := body.get("error"), dict) and "message" in error:
        return error
    if answer.is_redirect:
        return {"message": f"{answer.url} has moved to {answer.headers.get('Location')}"}
    return {"message": f"{answer.url} answered {answer.status_code} {answer.reason_phrase}, not as corotriage does"}

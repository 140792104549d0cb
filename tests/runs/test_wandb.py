import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from support import TINY, train_py
from wandb_files import read_offline_run

CHOOSE = """
import sys
from spallbench.training.wandb import WandbLogger
print(WandbLogger("p", mode=sys.argv[1]).choose_mode())
"""
LOGGED_IN = {"WANDB_API_KEY": "0" * 40}


@pytest.fixture
def server(monkeypatch):
    """Stands in for W&B's. It is down, until a test replaces `answer`."""
    server = SimpleNamespace(asked=[], answer=lambda request: (503, {}))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.path)
            status, data = server.answer(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(
                {"data": data} if data else {"errors": [{"message": "the server's words"}]}
            ).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        Thread(target=httpd.serve_forever, daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
        yield server
        httpd.shutdown()


@pytest.mark.parametrize(
    ("environment", "setting", "expected"),
    [
        ({}, "auto", "offline"),
        (LOGGED_IN, "auto", "online"),
        (LOGGED_IN, "offline", "offline"),
        ({**LOGGED_IN, "WANDB_MODE": "offline"}, "auto", "offline"),
        ({}, "online", "Run `wandb login` first"),
    ],
)
def test_the_mode_follows_the_login(server, monkeypatch, tmp_path, environment, setting, expected):
    for name, value in {"WANDB_SILENT": "true", **environment}.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-c", CHOOSE, setting]
    done = subprocess.run(
        command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert expected in (done.stderr if done.returncode else done.stdout.split())


@pytest.mark.parametrize("logged_in", [False, True])
def test_only_a_login_leads_to_the_server_and_an_outage_costs_no_run(
    server, monkeypatch, tmp_path, logged_in
):
    for name, value in {"WANDB_INIT_TIMEOUT": "2", **(LOGGED_IN if logged_in else {})}.items():
        monkeypatch.setenv(name, value)
    done = train_py("-m", *TINY[:-1], "noise.snr_db=0,4", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert bool(server.asked) == done.stderr.count("out of reach") == logged_in
    assert len(list(tmp_path.glob("*/wandb/offline-run-*"))) == 3  # with the report


def knows_only_the_key(request):
    known = {"viewer": {"id": "1", "entity": "me", "username": "me"}}
    return (200, known) if b"viewer" in request else (403, {})


@pytest.mark.parametrize(
    ("key", "answer", "mode", "cause"),
    [
        ("0" * 40, lambda request: (401, {}), "auto", "rejects your API key"),
        ("0" * 40, lambda request: (401, {}), "online", "rejects your API key"),
        ("cut", lambda request: (401, {}), "auto", "rejects your API key"),
        ("0" * 40, knows_only_the_key, "auto", "refuses the run"),
    ],
    ids=["revoked", "revoked, online", "malformed", "foreign entity"],
)
def test_a_refusal_is_named_as_what_it_is(server, monkeypatch, tmp_path, key, answer, mode, cause):
    server.answer = answer
    monkeypatch.setenv("WANDB_API_KEY", key)
    done = train_py("model=knn", "data.windows_per_class=8", f"logger.mode={mode}", cwd=tmp_path)
    assert cause in done.stderr
    assert "out of reach" not in done.stderr and "the server's words" not in done.stderr
    assert bool(done.returncode) == (mode == "online")
    assert len(list(tmp_path.glob("*/wandb/offline-run-*"))) == (mode == "auto")


def test_an_outage_during_a_job_ends_in_time_and_loses_no_score(server, monkeypatch, tmp_path):
    def only_starts_the_run(request):
        if len(server.asked) > 1:
            return 503, {}
        project = {"id": "1", "name": "p", "entity": {"id": "1", "name": "me"}}
        run = {"id": "1", "name": json.loads(request)["variables"]["name"], "project": project}
        return 200, {"upsertBucket": {"bucket": run}}

    server.answer = only_starts_the_run
    for name, value in {
        **LOGGED_IN,
        "WANDB_FINISH_TIMEOUT": "1",
        "WANDB_HTTP_TIMEOUT": "1",
    }.items():
        monkeypatch.setenv(name, value)
    done = train_py("-m", *TINY[:-1], "noise.snr_db=0,4", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (unfinished,) = tmp_path.glob("*/wandb/run-*")
    assert f'wandb sync "{unfinished}"' in done.stderr, done.stderr
    kept = read_offline_run(unfinished)
    assert kept["exit_code"] == 0 and "test/balanced_accuracy" in kept["history"][-1]
    assert len(list(tmp_path.glob("*/wandb/offline-run-*"))) == 2  # the rest waited no more

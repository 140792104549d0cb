import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support import TINY, train_py

CHOOSE = """
import sys
from spallbench.runs.wandb_mirror import WandbMirror
print(WandbMirror("p", None, None, sys.argv[1]).choose_mode())
"""
LOGGED_IN = {"WANDB_API_KEY": "0" * 40}


@pytest.fixture
def server(monkeypatch):
    """Stands in for W&B's, and is down. Yields the paths asked for."""
    asked = []

    class Unavailable(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.send_error(503)

    with ThreadingHTTPServer(("127.0.0.1", 0), Unavailable) as httpd:
        Thread(target=httpd.serve_forever, daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
        yield asked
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
    assert bool(server) == done.stderr.count("out of reach") == logged_in
    assert len(list(tmp_path.glob("*/wandb/offline-run-*"))) == 3  # with the report

"""These tests start Ray, which probes cloud metadata addresses, so they run with no network."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import answers, background, free_port, wait_for


@pytest.fixture(autouse=True, scope="session")
def _only_loopback():
    if [name for _, name in socket.if_nameindex() if name != "lo" and _is_up(name)]:
        pytest.exit("Run these through `make test-services`, which takes the network away.", 1)


def _is_up(interface):
    shown = subprocess.run(
        ["ip", "-o", "link", "show", "up", "dev", interface], capture_output=True
    )
    return bool(shown.stdout.strip())


@pytest.fixture(scope="session")
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "mlflow", "--auth=trust", "--no-sync", "-E", "UTF8")
        run("pg_ctl", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def tracking_server(postgres, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    command = [
        "mlflow",
        "server",
        "--backend-store-uri",
        postgres,
        "--artifacts-destination",
        folder,
    ]
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with background(*command, "--host", "127.0.0.1", "--port", port, "--workers", 1, env=variables):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--window-size=1400,1000",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):  # fmt: skip
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver

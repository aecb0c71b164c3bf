"""What a user gets: the wheel, the generated code in it, and the samples of the manual."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from servers import ROOT

PROJECT = ROOT / "clients/python"
# Each sample, and what the manual says that it prints.
SAMPLES = re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", (ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.fixture
def run_samples(example_server, tmp_path):
    def run(python, samples, environment=None):
        shutil.copy(example_server.folder / "parts.csv", tmp_path)
        program = "".join(code for code, _ in samples).replace("127.0.0.1:2229", example_server.url)
        done = subprocess.run([python, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.stderr, done.stdout) == ("", "".join(printed for _, printed in samples))

    return run


def test_the_samples_print_what_the_manual_says(run_samples, environment, tmp_path):
    run_samples(sys.executable, SAMPLES, environment)
    assert (tmp_path / "cleaned.parquet").exists()


def test_the_wheel_runs_the_samples_without_any_extra(run_samples, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=PROJECT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {"lenswork/py.typed", "lenswork/v1/job_pb2.pyi"} <= set(zipfile.ZipFile(wheel).namelist())
    python = tmp_path / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", wheel], check=True)

    asking_for_tables = """
for extra in ("arrow", "pandas", "polars"):
    try:
        getattr(records, f"to_{extra}")()
    except ImportError as error:
        print(str(error).split()[-1])
"""
    samples = [sample for sample in SAMPLES if not re.search("import (pandas|pyarrow)", sample[0])]
    run_samples(python, [*samples, (asking_for_tables, "lenswork[arrow]\nlenswork[pandas]\nlenswork[polars]\n")], {})


def test_the_generated_code_is_current(tmp_path):
    def files(source):
        return {path.name: path.read_text() for path in (source / "lenswork/v1").glob("*.py*")}

    subprocess.run([sys.executable, PROJECT / "generate.py", tmp_path], check=True)
    assert files(tmp_path) == files(PROJECT / "src"), "run clients/python/generate.py"

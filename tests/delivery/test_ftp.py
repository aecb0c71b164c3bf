import random
import re
import socket
import threading
import time
import urllib.request
from pathlib import Path

import pytest
from pyftpdlib.handlers import FTPHandler

from projects import Project, eventually
from receivers import PASSWORD, Sshd, ftp
from servers import Proxy, Refused, free_port, make_certificate

ECHO = "input: {fields: [id, text]}\nsteps: {out: {output: all}}"
NAMED = "input: {fields: [id, text]}\nsteps: {out: {output: all, ftp: Drop, file: out.csv}}"
LARGE = [f"{n}\tx{random.Random(n).randbytes(500).hex()}" for n in range(5000)]
LARGE_CSV = "id,text\n" + "".join(line.replace("\t", ",") + "\n" for line in LARGE)


@pytest.fixture
def drop(tmp_path):
    (tmp_path / "home/in").mkdir(parents=True)
    return tmp_path / "home/in"


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def ftp_project(folder, url, more="", rest="", **dsas):
    project = Project(folder, f'ftp: {{Drop: {{url: "{url}", password: {{file: secret}}, {more}}}}}\n{rest}', **dsas)
    project.write("secret", PASSWORD)
    return project


def sftp_project(folder, sshd, drop, port=None, host_key=None, rest="", **dsas):
    url = f"sftp://{sshd.user}@127.0.0.1:{port or sshd.port}{drop}"
    place = f'url: "{url}", key: {{file: {sshd.folder}/user_key}}, host_key: "{host_key or sshd.fingerprint()}"'
    return Project(folder, f"ftp: {{Drop: {{{place}}}}}\n{rest}", **dsas)


@pytest.mark.parametrize("scheme", ["ftp", "ftps"])
def test_a_file_is_uploaded_under_another_name_and_renamed(tmp_path, drop, scheme):
    port, certificate = free_port(), make_certificate(tmp_path / "tls") if scheme == "ftps" else None
    url = f"{scheme}://drop@localhost:{port}/in" + (f"?sslrootcert={certificate}/ca.pem" if certificate else "")
    # The address that it tells is not the one to connect to.
    with (
        ftp(drop.parent, port, certificate, masquerade_address="127.0.0.2") as received,
        ftp_project(tmp_path / "p", url, echo=ECHO.replace("out:", "Bestände:"), named=NAMED) as project,
    ):
        first, second = (project.start("echo", [f"{n};a,b"], ftp="Drop", separator=";") for n in (1, 2))
        for job in (first, second):
            with pytest.raises(Refused, match="RESULTS_DELIVERED.*was delivered by FTP to `Drop`"):
                project.rows(job)
        (drop / "out.csv").write_text("old")
        assert project.delivery(project.start("named", LARGE))["state"].endswith("DELIVERED")
    small = {"Bestände-1.txt": "id;text\n1;a,b\n", "Bestände-2.txt": "id;text\n2;a,b\n"}
    assert files(drop) == {**small, "out.csv": LARGE_CSV}
    assert len(received) == 3 and all(name.startswith(".lenswork-") for name in received)


def test_a_server_that_will_not_rename_over_a_file(tmp_path, drop):
    def rename(handler, path):
        return handler.respond("550 File exists.") if Path(path).exists() else FTPHandler.ftp_RNTO(handler, path)

    (drop / "out.jsonl").write_text("old")
    url = f"ftp://drop@127.0.0.1:{(port := free_port())}/in"
    with (
        ftp(drop.parent, port, ftp_RNTO=rename),
        ftp_project(tmp_path / "p", url, "format: jsonl, name: '{step}'", echo=ECHO) as project,
    ):
        with urllib.request.urlopen(f"{project.url}/v1/dsas/echo/run?ftp=Drop", b"id,text\n1,a\n") as answer:
            assert answer.status == 204
        project.delivery(1)
    assert files(drop) == {"out.jsonl": '{"id":"1","text":"a"}\n'}


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("ftps://nobody@localhost:{}/in?sslmode=require", "the login: the server answers 530"),
        ("ftps://drop@localhost:{}/absent?sslmode=require", "the folder `/absent`: the server answers 550"),
        ("ftps://drop@localhost:{}/in", "certificate"),
    ],
)
def test_what_no_second_try_would_mend_fails_at_once(tmp_path, drop, place, cause):
    with (
        ftp(drop.parent, port := free_port(), make_certificate(tmp_path / "tls")),
        ftp_project(tmp_path / "p", place.format(port), echo=ECHO) as project,
    ):
        job = project.start("echo", ["1\ta"], ftp="Drop")
        assert project.rows(job) == [["1", "a"]]
        assert cause in project.delivery(job)["error"] and project.delivery(job)["attempts"] == 1


def test_a_silent_server_is_left(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, patience = f"ftp://drop@127.0.0.1:{silent.getsockname()[1]}", "delivery: {timeout: 200ms, retry_for: 0s}"
        with ftp_project(tmp_path / "p", url, rest=patience, named=NAMED) as project:
            assert (
                project.delivery(project.start("named", ["1\ta"]))["error"] == "the server has not answered for 200ms"
            )


def test_an_older_file_never_replaces_a_newer_one(tmp_path, drop):
    with ftp_project(tmp_path / "p", f"ftp://drop@127.0.0.1:{(port := free_port())}/in", named=NAMED) as project:
        older = project.start("named", ["1\told"])
        project.delivery(older, lambda it: it.get("attempts", 0) >= 2 and "nextAttemptTime" in it)
        with ftp(drop.parent, port):
            newer = project.start("named", ["2\tnew"])
            assert all(project.delivery(job)["state"].endswith("DELIVERED") for job in (older, newer))
    assert files(drop) == {"out.csv": "id,text\n2,new\n"}


def test_a_retry_does_not_bring_an_old_file_back(tmp_path, drop):
    url = f"ftp://drop@127.0.0.1:{(port := free_port())}/in"
    with ftp_project(tmp_path / "p", url, rest="delivery: {retry_for: 0s}", named=NAMED) as project:
        assert project.delivery(older := project.start("named", ["1\told"]))["state"].endswith("FAILED")
        with ftp(drop.parent, port):
            project.delivery(newer := project.start("named", ["2\tnew"]))
            project.call("JobService/RetryJob", jobId=older)
            assert project.delivery(older)["error"] == f"job {newer} has since delivered a newer `out.csv`"
    assert files(drop) == {"out.csv": "id,text\n2,new\n"}


@pytest.mark.parametrize("sftp_options", ["", "-P posix-rename"])
def test_a_cut_upload_leaves_the_old_file_and_a_retry_replaces_it(tmp_path, drop, sftp_options):
    (drop / "out.csv").write_text("old")
    with (
        Sshd(tmp_path / "sshd", sftp_options) as sshd,
        Proxy(sshd, lambda proxy, _: proxy.sent > 1_000_000) as proxy,
        sftp_project(tmp_path / "p", sshd, drop, proxy.port, rest="delivery: {retry_for: 0s}", named=NAMED) as project,
    ):
        job = project.start("named", LARGE)
        assert project.delivery(job)["state"].endswith("FAILED") and proxy.has_struck
        assert (drop / "out.csv").read_text() == "old"
        project.call("JobService/RetryJob", jobId=job)
        assert project.delivery(job)["state"].endswith("DELIVERED")
    assert files(drop) == {"out.csv": LARGE_CSV}


def test_a_server_killed_in_mid_upload_finishes_it(tmp_path, drop):
    killed = threading.Event()
    with (
        Sshd(tmp_path / "sshd") as sshd,
        Proxy(sshd, lambda proxy, _: proxy.sent > 1_000_000, lambda: (project.__exit__(), killed.set())) as proxy,
        sftp_project(tmp_path / "p", sshd, drop, proxy.port, named=NAMED) as project,
    ):
        job = project.start("named", LARGE)
        eventually(killed.is_set)
        assert "out.csv" not in files(drop)
        project.__enter__()
        assert project.delivery(job)["state"].endswith("DELIVERED")
    assert files(drop) == {"out.csv": LARGE_CSV}


def test_the_host_key_is_checked_whatever_its_kind(tmp_path, drop):
    with Sshd(tmp_path / "sshd") as sshd:
        with sftp_project(
            tmp_path / "other", sshd, drop, host_key=sshd.fingerprint("user_key"), named=NAMED
        ) as project:
            delivery = project.delivery(project.start("named", ["1\ta"]))
            assert "is not the one in `host_key`" in delivery["error"] and sshd.fingerprint() in delivery["error"]
            assert files(drop) == {} and "Accepted" not in (sshd.folder / "log").read_text()
        with sftp_project(tmp_path / "ecdsa", sshd, drop, host_key=sshd.fingerprint("ecdsa"), echo=ECHO) as project:
            printed = project.command("job", "start", "echo", "-", "--ftp", "Drop", "--wait", input="id,text\n1,a\n")
            assert (printed, files(drop)) == ("1\n", {"out-1.txt": "id\ttext\n1\ta\n"})


def test_a_file_that_has_its_name_is_not_sent_again_with_the_others(tmp_path, drop):
    refusals = ["450 Try later."]

    def rename(handler, path):
        is_refused = "second" in path and refusals
        return handler.respond(refusals.pop()) if is_refused else FTPHandler.ftp_RNTO(handler, path)

    both = "input: {fields: [id]}\nsteps: {first: {from: input, output: all}, second: {from: input, output: all}}"
    url = f"ftp://drop@127.0.0.1:{(port := free_port())}/in"
    with ftp(drop.parent, port, ftp_RNTO=rename) as received, ftp_project(tmp_path / "p", url, both=both) as project:
        delivery = project.delivery(project.start("both", ["1"], ftp="Drop"))
    assert delivery["state"].endswith("DELIVERED") and "mayBeRepeated" not in delivery
    assert [name[-1] for name in received] == ["0", "1", "1"]
    assert files(drop) == {"first-1.txt": "id\n1\n", "second-1.txt": "id\n1\n"}


def test_a_name_is_forgotten_when_no_older_job_is_left(tmp_path, drop):
    url = f"ftp://drop@127.0.0.1:{(port := free_port())}/in"
    brief = NAMED.replace("out.csv", "brief.csv") + "\nretention: 1s"
    with ftp(drop.parent, port), ftp_project(tmp_path / "p", url, named=NAMED, brief=brief) as project:
        project.delivery(first := project.start("brief", ["1\ta"]))
        eventually(lambda: not project.has_job(first))
        time.sleep(1)
        project.delivery(project.start("named", ["1\ta"]))
        project.restart()
        eventually(lambda: re.search("forgot old uploads.*names.*=.*1$", (tmp_path / "p.log").read_text(), re.M))

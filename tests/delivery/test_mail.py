import io
import zipfile

import pytest

from projects import Project, eventually
from receivers import PASSWORD, Mail, attachments
from servers import Refused, make_certificate

ECHO = "input: {fields: [id, text]}\nsteps: {out: {output: all}}"
SPLIT = """
input: {fields: [{id: integer}, text]}
steps:
  odd: {route: {yes: id % 2 = 1, no: otherwise}}
  first: {from: odd.yes, output: all}
  second: {from: odd.no, output: all}
"""
ALERT = """
input: {fields: [dsa, job_id, step, error]}
steps: {out: {output: all}}
"""


def settings(mail, more="", rest=""):
    url = f"smtp://127.0.0.1:{mail.port}"
    return f'mail: {{url: "{url}", from: jobs@example.com, allow: ["*@example.com"], {more}}}\n{rest}'


@pytest.fixture
def mail():
    with Mail() as server:
        yield server


def test_results_are_mailed_and_not_returned(tmp_path, mail):
    with Project(tmp_path / "p", settings(mail), echo=ECHO, split=SPLIT) as project:
        job = project.start(
            "split", ['1|1/2" BOLT', "2|=1+1", '3|"a'], email="a@example.com; B <b@example.com>", separator="|"
        )
        with pytest.raises(Refused, match="RESULTS_DELIVERED.* was delivered by mail to a@example.com, b@example.com"):
            project.rows(job, "first")
        [message] = mail.messages()
        assert mail.received[0].rcpt_tos == ["a@example.com", "b@example.com"]
        assert attachments(message) == {
            "first.txt": b'id|text\n1|1/2" BOLT\n3|"""a"\n',
            "second.txt": b"id|text\n2|=1+1\n",
        }
        assert "first: 2 rows" in message.get_body().get_content()
        assert project.job(job)["resultsRetrieved"]
        assert project.delivery(job)["files"] == ["first.txt", "second.txt"]
        assert project.rows(job, "second", again=True) == [["2", "=1+1"]]

        plain = project.start("echo", ["1\ta"], email="", ftp="")
        assert project.rows(plain) == [["1", "a"]] and "deliveries" not in project.job(plain)


def test_a_wrong_destination_is_refused_before_there_is_a_job(tmp_path, mail):
    named = "params: {who: {}}\nsteps: {tell: {mail: {to: '${who}'}}}"
    with Project(tmp_path / "p", settings(mail), echo=ECHO, named=named) as project:
        for options, cause in [
            ({"email": "a@example.com, x@example.org"}, "'x@example.org' is not in `mail.allow`"),
            ({"email": "a@example.com\r\nBcc: x@example.org"}, "not a mail address"),
            ({"email": "nobody"}, "not a mail address"),
            ({"ftp": "Unknown"}, "there is no `Unknown` under `ftp`"),
        ]:
            with pytest.raises(Refused, match=f"INVALID_INPUT.*{cause}"):
                project.start("echo", ["1\ta"], **options)
        with pytest.raises(Refused, match="parameter `who`.*mail.allow"):
            project.start("named", params={"who": "x@example.org"})
        assert project.call("JobService/ListJobs") == {}


def test_without_allow_only_an_author_names_recipients(tmp_path, mail):
    own = "steps: {tell: {mail: {to: ops@example.org}}}"
    built = "params: {who: {}}\nsteps: {tell: {mail: {to: '${who}@example.org'}}}"
    closed = settings(mail).replace('allow: ["*@example.com"], ', "")
    with Project(tmp_path / "p", closed, echo=ECHO, own=own, built=built) as project:
        with pytest.raises(Refused, match="mail.allow"):
            project.start("echo", ["1\ta"], email="ops@example.org")
        assert "mail.allow" in project.reach(project.start("built", params={"who": "x"}), "FAILED")["error"]["message"]
        project.start("own")
        assert mail.messages()[0]["To"] == "ops@example.org"


def test_the_mail_step_keeps_text_as_text_and_names_outside_ascii_whole(tmp_path, mail):
    dsa = """
    params: {plant: {}}
    input: {fields: [id, text]}
    steps:
      tell:
        mail:
          to: [a@example.com, b@example.com]
          subject: "Bestand ${plant}"
          body: "Grüße\\n.\\n${plant}"
          file: 库存 März.csv
      out: {output: [id]}
      none: {from: input, filter: "false"}
      quiet: {mail: {to: a@example.com, subject: none}}
      silent: {mail: {to: a@example.com, only_with_rows: true}}
    """
    with Project(tmp_path / "p", settings(mail), stock=dsa) as project:
        job = project.start("stock", ["1\t=库"], params={"plant": "Köln\r\nBcc: x@example.org"})
        assert project.rows(job) == [["1"]]
        assert len(project.reach(job, "COMPLETED")["deliveries"]) == 2
        full, empty = sorted(mail.messages(2), key=lambda it: it["Subject"])
        assert (full["Subject"], full["Bcc"]) == ("Bestand Köln  Bcc: x@example.org", None)
        assert full.get_body().get_content().splitlines() == ["Grüße", ".", "Köln", "Bcc: x@example.org"]
        assert attachments(full) == {"库存 März.csv": "id,text\n1,'=库\n".encode()}
        assert attachments(empty) == {}
        raw = b"".join(it.content for it in mail.received)
        assert raw.isascii() and b"filename*0*=utf-8''%E5%BA%93%E5%AD%98%20M%C3%A4rz.csv" in raw


def test_an_output_is_mailed_in_the_destinations_format(tmp_path, mail):
    dsa = SPLIT.replace("odd.yes,", "odd.yes, email: a@example.com,").replace("odd.no,", "odd.no, email: '',")
    with Project(tmp_path / "p", settings(mail, "format: xlsx"), split=dsa) as project:
        job = project.start("split", ["1\todd one", "2\teven one"])
        assert project.rows(job, "second") == [["2", "even one"]]
        with pytest.raises(Refused, match="RESULTS_DELIVERED"):
            project.rows(job, "first")
        book = zipfile.ZipFile(io.BytesIO(attachments(mail.messages()[0])["first.xlsx"]))
        assert b"odd one" in b"".join(map(book.read, book.namelist()))


@pytest.mark.parametrize("scheme", ["smtps", "smtp"])
def test_tls_and_login(tmp_path, scheme):
    certificate, other = make_certificate(tmp_path / "tls"), make_certificate(tmp_path / "other")
    with Mail(certificate, starttls=scheme == "smtp") as mail:
        for name, authority, password, cause in [
            ("stranger", other, PASSWORD, "certificate"),
            ("guess", certificate, "wrong pass", "the login: the server answers 535"),
            ("right", certificate, PASSWORD, ""),
        ]:
            url = f"{scheme}://jobs@localhost:{mail.port}?sslrootcert={authority}/ca.pem"
            written = f'mail: {{url: "{url}", password: {{file: secret}}, from: j@example.com, allow: ["*"]}}'
            with Project(tmp_path / name, written, echo=ECHO) as project:
                project.write("secret", password + "\n")
                delivery = project.delivery(project.start("echo", ["1\ta"], email="a@example.org"))
                assert delivery["state"].endswith("FAILED" if cause else "DELIVERED"), delivery
                assert cause in delivery.get("error", "") and password not in str(delivery)
        mail.messages(1)


def test_it_is_tried_again_across_a_restart(tmp_path):
    mail = Mail()
    with Project(tmp_path / "p", settings(mail), echo=ECHO + "\nretention: 1ms") as project:
        job = project.start("echo", ["1\ta"], email="a@example.com")
        assert (
            "refused"
            in project.delivery(job, lambda it: it.get("attempts", 0) >= 2 and "nextAttemptTime" in it)["error"]
        )
        with pytest.raises(Refused, match="is being delivered"):
            project.rows(job)
        project.__exit__()
        mail.answers = ["451 Try later"]
        with mail:
            project.__enter__()
            delivery = project.delivery(job)
            assert delivery["state"].endswith("DELIVERED") and "mayBeRepeated" not in delivery
            assert "the server answers 451 Try later" in project.log(job)
            mail.messages(1)


@pytest.mark.parametrize("fault", ["kill", "silence"])
def test_a_repeat_has_the_same_message_id_and_shows_on_the_job(tmp_path, mail, fault):
    mail.hangs = True
    patience = "delivery: {timeout: 400ms}" if fault == "silence" else ""
    with Project(tmp_path / "p", settings(mail, rest=patience), echo=ECHO) as project:
        job = project.start("echo", ["1\ta"], email="a@example.com")
        eventually(lambda: mail.received)
        if fault == "kill":
            project.__exit__()
            mail.hangs = False
            project.__enter__()
        else:
            project.delivery(job, lambda it: "has not answered" in it.get("error", ""))
            mail.hangs = False
        delivery = project.delivery(job)
        assert delivery["state"].endswith("DELIVERED") and delivery["mayBeRepeated"]
        first, second = mail.messages(2)
        assert first["Message-ID"] == second["Message-ID"] and attachments(first) == attachments(second)


def test_after_a_final_failure_the_results_can_be_read_and_sent_again(tmp_path, mail):
    mail.answers = ["550 No such user"]
    with Project(tmp_path / "p", settings(mail), echo=ECHO + "\non_failure: alert", alert=ALERT) as project:
        job = project.start("echo", ["1\ta"], email="a@example.com")
        assert project.rows(job) == [["1", "a"]]
        assert project.delivery(job)["error"] == "the server answers 550 No such user"
        assert "550 No such user" in project.rows(job + 1)[0][3]
        assert project.command("job", "retry", job, "--wait") == f"job {job} has completed\n"
        mail.messages(1)


def test_it_is_given_up_in_time_or_when_cancelled(tmp_path):
    with Project(tmp_path / "short", settings(Mail(), rest="delivery: {retry_for: 1s}"), echo=ECHO) as project:
        job = project.start("echo", ["1\ta"], email="a@example.com")
        assert project.delivery(job)["attempts"] >= 2 and project.rows(job) == [["1", "a"]]
    with Project(tmp_path / "long", settings(Mail()), echo=ECHO) as project:
        job = project.start("echo", ["1\ta"], email="a@example.com")
        assert project.call("JobService/CancelJob", jobId=job)["job"]["state"].endswith("COMPLETED")
        assert project.delivery(job)["state"].endswith("FAILED") and project.rows(job) == [["1", "a"]]


@pytest.mark.parametrize("limit", ["ours", "the server's"])
def test_a_result_too_large_to_mail_says_so(tmp_path, limit):
    with (
        Mail(data_size_limit=50_000_000 if limit == "ours" else 100_000) as mail,
        Project(tmp_path / "p", settings(mail, "max_mb: 1" if limit == "ours" else ""), echo=ECHO) as project,
    ):
        job = project.start("echo", [f"{n}\t{'x' * 1000}" for n in range(800)], email="a@example.com")
        delivery = project.delivery(job)
        assert delivery["state"].endswith("FAILED") and "too large to mail" in delivery["error"]
        [notice] = mail.messages()
        assert "too large to mail" in notice.get_content() and len(project.rows(job)) == 800


def test_a_failed_job_sends_nothing(tmp_path, mail):
    guarded = "input: {fields: [id]}\nsteps: {stop: {fail: no}, out: {from: input, output: all, email: b@example.com}}"
    with Project(tmp_path / "p", settings(mail), guarded=guarded, echo=ECHO) as project:
        job = project.reach(project.start("guarded", ["1"], email="a@example.com"), "FAILED")
        assert [it["state"] for it in job["deliveries"]] == ["DELIVERY_STATE_SKIPPED"]
        project.delivery(project.start("echo", ["1\ta"], email="c@example.com"))
        assert mail.messages(1)[0]["To"] == "c@example.com"


def test_a_command_without_a_server_sends_before_it_ends(tmp_path):
    mail = Mail()
    child = "params: {n: {}}\nsteps: {tell: {mail: {to: a@example.com, subject: '${n}'}}}"
    parent = "input: {fields: [n]}\nsteps: {each: {run: {dsa: child, params: {n: {field: n}}}}}"
    project = Project(tmp_path / "p", settings(mail), child=child, parent=parent)
    assert "job 1: delivery to a@example.com, failed" in project.command("run", "dsas/child.yaml", "--param", "n=0")
    with mail:
        assert project.command("run", "dsas/parent.yaml", input="n\n1\n2\n") == ""
        assert len(mail.received) == 2
        assert project.command("job", "retry", 1) == "job 1 has completed\n"
        assert sorted(it["Subject"] for it in mail.messages(3)) == ["0", "1", "2"]


def test_a_refused_recipient_holds_up_no_other(tmp_path, mail):
    mail.refusals = {"gone@example.com": "550 no such user", "full@example.com": "450 later"}
    with Project(tmp_path / "p", settings(mail), echo=ECHO) as project:
        job = project.start("echo", ["1\ta"], email="gone@example.com, full@example.com, here@example.com")
        assert "full@example.com: the server answers 450" in project.delivery(job, lambda it: "error" in it)["error"]
        del mail.refusals["full@example.com"]
        error = project.delivery(job)["error"]
        assert error == "gone@example.com: the server answers 550 no such user; the others have it"
    assert [it.rcpt_tos for it in mail.received] == [["here@example.com"], ["full@example.com"]]


def test_a_parameters_default_is_an_address_that_the_dsa_names(tmp_path, mail):
    dsa = "params: {to: {default: a@example.com}}\nsteps: {tell: {mail: {to: '${to}'}}}"
    only_named = f'mail: {{url: "smtp://127.0.0.1:{mail.port}", from: jobs@example.com}}'
    with Project(tmp_path / "p", only_named, tell=dsa) as project:
        project.delivery(project.start("tell"))
        with pytest.raises(Refused, match="only those whom a DSA names"):
            project.start("tell", params={"to": "b@example.com"})
    assert mail.messages()[0]["To"] == "a@example.com"


@pytest.mark.parametrize("takes_utf8", [True, False])
def test_an_address_outside_ascii_holds_up_no_other(tmp_path, takes_utf8):
    dsa = f"steps: {{tell: {{mail: {{to: [jörg@example.com, a@example.com, a@example.com], subject: {'x' * 2000}}}}}}}"
    with Mail(enable_SMTPUTF8=takes_utf8) as mail, Project(tmp_path / "p", settings(mail), tell=dsa) as project:
        error = project.delivery(project.start("tell")).get("error")
    refusal = "jörg@example.com: the server takes no address outside ASCII; the others have it"
    assert error == (None if takes_utf8 else refusal)
    assert [it.rcpt_tos for it in mail.received] == [["jörg@example.com"] * takes_utf8 + ["a@example.com"]]


def test_a_mail_names_the_fields_of_its_first_row(tmp_path, mail):
    dsa = """
    params: {step: {default: own}}
    input: {fields: [dsa, {job_id: integer}, step, error]}
    steps:
      tell: {mail: {to: a@example.com, subject: "${dsa} failed (job ${job_id}, ${step})", body: "Why: #error"}}
    """
    with Project(tmp_path / "p", settings(mail), alert=dsa) as project:
        project.start("alert", ["night\t7\tstore\t${dsa} <%= 1 %>", "other\t8\tstore\tnone"])
        [message] = mail.messages()
        assert message["Subject"] == "night failed (job 7, own)"
        assert message.get_body().get_content().strip() == "Why: ${dsa} <%= 1 %>"

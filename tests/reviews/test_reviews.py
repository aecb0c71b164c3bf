import contextlib
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from projects import Project, eventually
from receivers import Mail
from servers import Refused

TRIAGE = """
input: {fields: [id, text, {qty: integer}]}
steps:
  triage: {route: {sure: qty >= 100, unsure: otherwise}}
  check: {from: triage.unsure, review: {%s}}
  good: {from: check.approved, output: all}
  bad: {from: check.rejected, output: [id, error]}
  sure: {from: triage.sure, output: [id]}
"""
LINES = ["a\tone\t1", "b\ttwo\t2", "c\tthree\t3", "d\tfour\t400"]
WAITING = "WAITING_FOR_REVIEW"


def row(number, verdict="APPROVED", revision=0, **edits):
    edits = [{"field": field, "value": value} for field, value in edits.items()]
    return {"row": number, "verdict": f"VERDICT_{verdict}", "revision": revision, "edits": edits}


def decide(project, job, *decisions, token="", **more):
    return project.call("ReviewService/DecideRows", token, jobId=job, decisions=decisions, **more)


def approve_all(project, job, **more):
    return decide(project, job, rest="VERDICT_APPROVED", **more)


def held(project, job, **more):
    return project.call("ReviewService/ListReviewRows", jobId=job, **more).get("rows", [])


def waiting(project, dsa, lines=(), **options):
    job = project.start(dsa, lines, **options)
    project.reach(job, WAITING, options.get("token", ""))
    return job


def test_rows_are_approved_edited_and_rejected_across_restarts(tmp_path):
    with Project(tmp_path / "p", "slots: {medium: 1}", triage=TRIAGE % "") as project:
        job = waiting(project, "triage", LINES)
        assert [step["state"][11:] for step in project.job(job)["steps"]] == [
            "COMPLETED",
            "WAITING",
            "PENDING",
            "PENDING",
            "COMPLETED",
        ]
        assert project.rows(job, "sure") == [["d"]]
        with pytest.raises(Refused, match="JOB_NOT_COMPLETED.*waiting for review"):
            project.call("JobService/ListResultRows", jobId=job, step="good")
        # It holds no slot, and a review without rows does not wait.
        assert project.rows(project.start("triage", LINES[3:]), "good") == []

        decide(project, job, row(1, text="<b>One</b>", qty="07"), reviewer="stores")
        project.restart()
        decide(project, job, row(2, "REJECTED"), reviewer="buying", note="obsolete")
        assert [it["row"] for it in held(project, job, verdict="VERDICT_UNDECIDED")] == ["3"]
        first = held(project, job)[0]
        assert (first["record"]["fields"], first["original"]["fields"]) == (["a", "<b>One</b>", "7"], ["a", "one", "1"])
        project.restart()
        assert approve_all(project, job, reviewer="stores")["review"]["state"] == "REVIEW_STATE_CLOSED"
        project.restart()

        assert project.rows(job, "good") == [["a", "<b>One</b>", "7"], ["c", "three", "3"]]
        assert project.rows(job, "bad") == [["b", "row 2: rejected by buying: obsolete"]]
        step = project.reach(job, "COMPLETED")["steps"][1]
        assert (step["rowsIn"], step["rowsOut"], step["rowsRejected"]) == ("3", "2", "1")
        decisions = project.call("ReviewService/ListDecisions", jobId=job)["decisions"]
        assert [(it["reviewer"], it["rows"][0]["first"]) for it in decisions] == [
            ("stores", "1"),
            ("buying", "2"),
            ("stores", "3"),
        ]
        with pytest.raises(Refused, match="REVIEW_CLOSED.*every row is decided"):
            decide(project, job, row(1, "REJECTED", 1))


def test_nobody_overwrites_another_unawares(tmp_path):
    with Project(tmp_path / "p", triage=TRIAGE % "") as project:
        job = waiting(project, "triage", LINES)

        def race(name):
            with contextlib.suppress(Refused):
                return decide(project, job, row(1, text=name), reviewer=name) and name

        with ThreadPoolExecutor(8) as pool:
            [winner] = filter(None, pool.map(race, [f"desk{n}" for n in range(8)]))
        with pytest.raises(Refused, match=f"REVIEW_CONFLICT: row 1 has changed.*edited by {winner}"):
            decide(project, job, row(2), row(1, "REJECTED"))
        assert "decision" not in held(project, job)[1]
        assert decide(project, job, row(1, text=winner), reviewer=winner)["revisions"] == ["1"]
        assert decide(project, job, row(1, revision=1, qty=None))["revisions"] == ["2"]
        assert held(project, job)[0]["record"] == {"fields": ["a", winner, ""], "nulls": [2]}
        decide(project, job, row(1, "UNDECIDED", 2), row(2, "REJECTED"))
        approve_all(project, job)
        assert project.rows(job, "good") == [["a", "one", "1"], ["c", "three", "3"]]


def test_a_wrong_decision_names_its_row_and_changes_nothing(tmp_path):
    with Project(tmp_path / "p", triage=TRIAGE % "edit: [qty]") as project:
        job = waiting(project, "triage", LINES)
        for wrong, cause in [
            (row(4), "row 4: the review's rows are 1 to 3"),
            (row(1), "row 1: it is decided twice"),
            (row(2, qty="many"), "row 2: field `qty`: 'many' is not an integer"),
            (row(2, text="x"), "row 2: `text` is no field that may be edited"),
            (row(2, "REJECTED", qty="1"), "only an approved row can have edits"),
            ({"row": 2}, "row 2 has no verdict"),
        ]:
            with pytest.raises(Refused, match=f"INVALID_INPUT.*{cause}"):
                decide(project, job, row(1), wrong)
        assert project.call("ReviewService/ListDecisions", jobId=job) == {}


def test_only_named_reviewers_and_admins_see_a_review(tmp_path):
    project = Project(tmp_path / "p", "", triage=TRIAGE % "reviewers: [stores, narrow]")
    stores, other = (project.create_token(name, "--role", "reviewer") for name in ("stores", "other"))
    narrow = project.create_token("narrow", "--role", "reviewer", "--dsa", "else")
    caller, admin = (project.create_token(role, "--role", role) for role in ("caller", "admin"))
    with project:
        job = waiting(project, "triage", LINES, token=caller)
        for stranger in (other, narrow):
            assert project.call("ReviewService/ListReviews", stranger, all=True) == {}
            for method in ("GetReview", "ListReviewRows", "DecideRows", "ListDecisions"):
                with pytest.raises(Refused, match="REVIEW_NOT_FOUND"):
                    project.call(f"ReviewService/{method}", stranger, jobId=job)
        with pytest.raises(Refused, match="PERMISSION_DENIED"):
            approve_all(project, job, token=caller)
        decide(project, job, row(1), token=stores, reviewer="admin")
        approve_all(project, job, token=admin)
        decisions = project.call("ReviewService/ListDecisions", stores, jobId=job)["decisions"]
        assert [it["reviewer"] for it in decisions] == ["stores", "admin"]


def test_deadlines_hold_across_a_restart(tmp_path):
    dsas = {name: TRIAGE % f"deadline: 3s, on_deadline: {name}" for name in ("approve", "reject", "fail")}
    with Project(tmp_path / "p", **dsas) as project:
        jobs = []
        for name in dsas:
            jobs.append(waiting(project, name, LINES))
            decide(project, jobs[-1], row(1, text="seen"))
        project.restart()
        assert [len(project.rows(job, "good")) for job in jobs[:2]] == [3, 1]
        assert project.rows(jobs[1], "bad")[0] == ["b", "row 2: rejected by the deadline"]
        assert project.command("review", "export", jobs[0]) == "id\ttext\na\tone\n"
        assert "deadline has passed with 2 rows undecided" in project.reach(jobs[2], "FAILED")["error"]["message"]
        with pytest.raises(Refused, match="REVIEW_CLOSED.*deadline"):
            approve_all(project, jobs[2])
        project.call("JobService/RetryJob", jobId=jobs[2])
        approve_all(project, jobs[2])
        assert project.rows(jobs[2], "good")[0] == ["a", "seen", "1"]


def test_a_cancelled_job_keeps_its_decisions_for_a_retry(tmp_path):
    with Project(tmp_path / "p", triage=TRIAGE % "") as project:
        job = waiting(project, "triage", LINES)
        decide(project, job, row(1, "REJECTED"))
        project.call("JobService/CancelJob", jobId=job)
        assert project.call("ReviewService/ListReviews") == {}
        with pytest.raises(Refused, match="REVIEW_CLOSED.*cancelled"):
            approve_all(project, job)
        project.call("JobService/RetryJob", jobId=job)
        project.reach(job, WAITING)
        approve_all(project, job)
        assert [fields[0] for fields in project.rows(job, "good")] == ["b", "c"]


def test_reviewers_are_told_once_by_mail(tmp_path):
    with Mail() as mail:
        settings = (
            f'mail: {{url: "smtp://127.0.0.1:{mail.port}", from: j@example.com}}\npublic_url: https://jobs.example.com/'
        )
        dsa = TRIAGE % "notify: stores@example.com, instructions: Mind the units."
        with Project(tmp_path / "p", settings, triage=dsa) as project:
            project.delivery(job := waiting(project, "triage", LINES))
            project.restart()
            approve_all(project, job)
            assert len(project.reach(job, "COMPLETED")["deliveries"]) == 1
        [message] = mail.messages()
    assert message["Subject"] == "triage: 3 rows to review in job 1"
    assert (
        "Mind the units." in message.get_content() and "https://jobs.example.com/reviews/1/2" in message.get_content()
    )


def test_two_reviews_are_open_at_once_and_hold_up_no_other_branch(tmp_path):
    dsa = """
    input: {fields: [id]}
    steps:
      one: {review: {}}
      two: {from: input, review: {}}
      second: {output: all}
      saved: {from: input, write: all.csv}
      both: {from: [one.approved, two.approved], output: all}
    """
    with Project(tmp_path / "p", both=dsa) as project:
        job = waiting(project, "both", ["a"])
        assert (project.folder / "files/all.csv").read_text() == "id\na\n"
        with pytest.raises(Refused, match="several reviews; name the step: `one`, `two`"):
            approve_all(project, job)
        decide(project, job, row(1, id="b"), step="two")
        assert project.rows(job, "second") == [["b"]]
        project.reach(job, WAITING)
        approve_all(project, job)
        assert project.rows(job, "both") == [["a"], ["b"]]


def test_a_waiting_job_holds_no_lock_and_no_row_comes_twice(tmp_path):
    dsa = """
    variables: {nights: {type: integer, default: "0"}}
    steps:
      new: {query: {connection: db, sql: select id from source, incremental: {field: id}}}
      check: {review: {}}
      keep: {load: {connection: db, table: target, template: append}}
      count: {variable: {name: nights, increment: 1}}
    """
    project = Project(tmp_path / "p", 'connections: {db: {url: "sqlite:db.db"}}', night=dsa)
    with project, contextlib.closing(sqlite3.connect(project.folder / "db.db", timeout=60)) as db:
        db.executescript("create table source (id integer); create table target (id integer)")
        jobs = []
        for night in (1, 2):
            db.executescript(f"insert into source values ({night})")
            jobs.append(waiting(project, "night"))
            assert [it["record"]["fields"] for it in held(project, jobs[-1])] == [[str(night)]]
        project.restart()
        for job in reversed(jobs):
            approve_all(project, job)
            project.reach(job, "COMPLETED")
        project.reach(project.start("night"), "COMPLETED")
        assert db.execute("select id from target order by id").fetchall() == [(1,), (2,)]
        assert project.command("variable", "get", "nights") == "3\n"


def test_a_schedule_goes_on_beside_a_job_that_waits(tmp_path):
    dsa = "schedule: {cron: '* * * * * *'}\nsteps: {one: {sql: select 1 as n}, check: {review: {}}}"
    with Project(tmp_path / "p", often=dsa) as project:
        jobs = eventually(lambda: project.call("JobService/ListJobs", state=f"JOB_STATE_{WAITING}").get("jobs", [])[1:])
        assert jobs[0]["dsa"] == "often"


def test_a_parent_waits_with_its_children(tmp_path):
    child = "input: {fields: [id]}\nsteps: {check: {review: {}}, out: {output: all}}"
    parent = """
    input: {fields: [id]}
    steps:
      each: {run: child}
      rows: {from: each.rows, output: all}
      results: {from: each.results, output: [ExecutionResult]}
    """
    with Project(tmp_path / "p", "slots: {medium: 1}", child=child, parent=parent) as project:
        job = waiting(project, "parent", ["a", "b", "c"])
        assert len(project.call("ReviewService/ListReviews")["reviews"]) == 3
        decide(project, job + 2, row(1, id="B"))
        project.reach(job + 2, "COMPLETED")
        project.restart()
        other = waiting(project, "parent", ["x"])
        project.call("JobService/CancelJob", jobId=other)
        project.reach(other + 1, "CANCELLED")
        approve_all(project, job + 1)
        project.reach(job + 1, "COMPLETED")
        project.call("JobService/CancelJob", jobId=job + 3)
        assert project.rows(job, "rows") == [["a"], ["B"]]
        assert project.rows(job, "results") == [["true"], ["true"], ["false"]]


def test_random_decisions_and_kills_give_what_a_model_gives(tmp_path):
    chance, count = random.Random(8), 30_000
    rows = {n: [str(n), f"text {n} " * 8, "1"] for n in range(1, count + 1)}
    verdicts, revisions = {}, {}
    with Project(tmp_path / "p", triage=TRIAGE % "") as project:
        job = project.start("triage", ["\t".join(fields) for fields in rows.values()])
        project.restart()
        project.reach(job, WAITING)
        numbers, edited = chance.sample(list(rows), 60), {}
        for turn in range(100):
            n, verdict = chance.choice(numbers), chance.choice(["APPROVED", "APPROVED", "REJECTED", "UNDECIDED"])
            edits = {"qty": str(turn)} if verdict == "APPROVED" and turn % 2 else {}
            [revisions[n]] = decide(project, job, row(n, verdict, revisions.get(n, 0), **edits))["revisions"]
            verdicts[n], edited[n] = verdict, "1" if verdict == "UNDECIDED" else edits.get("qty", edited.get(n, "1"))
            if turn % 40 == 39:
                project.restart()
        approve_all(project, job)
        project.restart()
        kept = [[*fields[:2], edited.get(n, "1")] for n, fields in rows.items() if verdicts.get(n) != "REJECTED"]
        assert project.command("job", "results", job, "--step", "good").splitlines()[1:] == [
            "\t".join(it) for it in kept
        ]


def test_a_job_keeps_the_value_that_it_has_used(tmp_path):
    batch = """
    variables: {D: {type: integer, default: 0}}
    input: {fields: [id]}
    steps:
      count: {variable: {name: D, increment: 1}}
      check: {from: input, review: {instructions: "Batch ${D}"}}
      out: {output: all, when: '#{${D} == 1}'}
    """
    with Project(tmp_path / "p", batch=batch) as project:
        jobs = [waiting(project, "batch", [name]) for name in "ab"]
        assert [approve_all(project, job)["review"]["instructions"] for job in jobs] == ["Batch 1", "Batch 2"]
        assert [project.rows(job) for job in jobs] == [[["a"]], []]


def test_check_refuses_what_would_lose_or_double_rows_around_a_review(tmp_path):
    lossy = """
    steps:
      changed: {query: {connection: erp, sql: "select id from items", incremental: {field: id}}}
      check: {review: {}}
      keep: {load: {connection: erp, table: copy}, on_error: continue}
    """
    doubling = """
    variables: {LAST: {type: integer, default: 0}}
    steps:
      changed: {query: {connection: erp, sql: "select id from items where id > #LAST"}}
      check: {review: {}}
      keep: {load: {connection: erp, table: copy, options: {CT_VARIABLE_NAME: LAST, CT_VARIABLE_ACTION: max(id)}}}
    """
    project = Project(tmp_path / "p", 'connections: {erp: {url: "sqlite:erp.db"}}', lossy=lossy, doubling=doubling)
    said = project.command("check")
    assert "the mark of `changed` moves while `check` waits" in said and "this sets `LAST` after `check`" in said


def test_a_parents_tries_are_counted_across_its_waits(tmp_path):
    child = "input: {fields: [id]}\nsteps: {check: {review: {deadline: 1s, notify: a@example.com}}, out: {output: all}}"
    parent = "input: {fields: [id]}\nsteps: {each: {run: {dsa: child, group: all}, retry: {times: 1, wait: 0s}}}"
    with Mail() as mail:
        settings = f'mail: {{url: "smtp://127.0.0.1:{mail.port}", from: jobs@example.com}}'
        with Project(tmp_path / "p", settings, child=child, parent=parent) as project:
            job = project.start("parent", ["a"])
            assert "its deadline has passed" in project.reach(job, "FAILED")["error"]["message"]
            assert project.log(job).count("try 1 of 2 failed") == 1
            assert len({message["Message-ID"] for message in mail.messages(2)}) == 2

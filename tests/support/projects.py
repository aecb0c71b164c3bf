"""A server of a project that a test writes, and short ways to call it."""

import subprocess
import tempfile
import textwrap
import time

from servers import BINARY, Server


def eventually(find):
    """What `find` gives, once that is something."""
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline, "it has not happened in a minute"
        time.sleep(0.02)
    return found


class Project(Server):
    def __init__(self, folder, settings="{}", source=None, **dsas):
        with tempfile.TemporaryDirectory() as empty:
            super().__init__(folder, source or empty)
        self.write("lenswork.yaml", settings)
        for name, text in dsas.items():
            self.write(f"dsas/{name}.yaml", text)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def command(self, *arguments, input=None):
        """What it prints, with its errors."""
        arguments = [BINARY, *map(str, arguments)]
        done = subprocess.run(arguments, cwd=self.folder, input=input, capture_output=True, text=True, timeout=60)
        return done.stdout + done.stderr

    def start(self, dsa, lines=(), token="", **options):
        request = {"options": {"dsa": dsa, **options}, **({"lines": list(lines)} if lines else {})}
        return int(self.call("JobService/StartArr" if lines else "JobService/StartDb", token, **request)["jobId"])

    def job(self, job_id, token=""):
        return self.call("JobService/GetJob", token, jobId=job_id)["job"]

    def reach(self, job_id, state, token=""):
        def find():
            job = self.job(job_id, token)
            assert "error" not in job or job["state"].endswith(state), job["error"]
            return job["state"].endswith(state) and job

        return eventually(find)

    def rows(self, job_id, step="", token="", **more):
        page = self.call("JobService/ListResultRows", token, jobId=job_id, step=step, wait=True, **more)
        return [record["fields"] for record in page.get("records", [])]

    def log(self, job_id):
        return "\n".join(entry["message"] for entry in self.call("JobService/GetJobLog", jobId=job_id)["entries"])

    def delivery(self, job_id, holds=lambda it: not it["state"].endswith("PENDING"), at=0):
        """One of a job's deliveries, once it has ended or whatever else `holds` asks."""
        return eventually(lambda: next(filter(holds, self.job(job_id).get("deliveries", [])[at : at + 1]), None))

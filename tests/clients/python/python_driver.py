"""The conformance suite's driver, for the blocking client and the asyncio one. ../README.md has the commands."""

import asyncio
import inspect
import re
from datetime import datetime

from opentelemetry import context, propagate

from lenswork import LensworkError


async def settled(answer):
    return await answer if inspect.isawaitable(answer) else answer


async def current(attribute):
    """A property of the blocking client, which is a method of the asyncio one."""
    return await attribute() if callable(attribute) else attribute


def spell(value):
    return str(value).lower() if isinstance(value, bool) else "<null>" if value is None else str(value)


def read_values(line):
    def unescape(text):
        units = re.sub(r"\\u(\w{4})", lambda unit: chr(int(unit[1], 16)), text)
        return units.encode("utf-16", "surrogatepass").decode("utf-16")

    return [] if line == "<none>" else [unescape(value) for value in line.split("\t")]


class Driver:
    """A method for each command. It returns the answer's values, or None if it has none."""

    def __init__(self, client):
        self.client, self.connection, self.message = client, None, ""

    async def check(self, script):
        lines = [read_values(line) for line in script.read_text().splitlines()]
        differences = []
        for (command, *arguments), expected in zip(lines[::2], lines[1::2], strict=True):
            try:
                answer = await settled(getattr(self, command)(*arguments))
            except LensworkError as error:
                answer, self.message = ["error", int(error.code)], str(error)
            answer = [spell(value) for value in answer or []]
            if answer != expected:
                differences.append(f"{self.name}: {command} gave {answer}, not {expected}; last error: {self.message}")
        await settled(self.connection.close())
        return "\n".join([*differences, f"{len(lines) // 2 - len(differences)} passed, {len(differences)} failed"])

    def scenario(self, name):
        self.name, self.input, self.id, self.kept = name, [], None, None

    async def server(self, url, token, ca, timeout):
        if self.connection:
            await settled(self.connection.close())
        self.connection = self.client.TransformServer(url, token, ca=ca, timeout=float(timeout))
        self.job = self.client.Job(self.connection)

    def set(self, option, value):
        name = "separator_char" if option == "separator" else option
        if option == "plan_time":
            value = datetime.fromisoformat(value) if value else None
        setattr(self.job, name, value == "true" if option == "filter_data" else value)

    def trace(self, traceparent):
        context.attach(propagate.extract({"traceparent": traceparent}))

    def param(self, name, value):
        self.job.params[name] = value

    def line(self, text):
        self.input.append(text)

    def record(self, *fields):
        self.input.append([None if field == "<null>" else field for field in fields])

    def lines_numbered(self, count, text):
        self.input += (f"{number}\t{text}" for number in range(1, int(count) + 1))

    async def started(self, start, priority, description, dsa, locale, *values):
        data, self.input = values or self.input, []
        self.id = await settled(start(priority, description, dsa, data, locale))
        return ["started"]

    def start(self, *arguments):
        return self.started(self.job.start, *arguments)

    def start_arr(self, *arguments):
        return self.started(self.job.start_arr, *arguments)

    def start_db(self, *arguments):
        return self.started(self.job.start_db, *arguments)

    def job_id(self):
        return [self.id]

    def use_id(self, job_id):
        self.id = int(job_id)

    async def results(self, wait):
        self.kept = await settled(self.job.get_result_data(self.id, wait == "true"))
        return [self.kept.count]

    async def step_results(self, step, wait):
        self.kept = await settled(self.job.get_result_step_data(self.id, step, wait == "true"))
        return [self.kept.count]

    async def poll_results(self):
        while True:
            try:
                return await self.results("false")
            except LensworkError as error:
                if error.code != self.job.JOB_NOT_COMPLETED:
                    raise
            await asyncio.sleep(0.05)

    def records(self):
        return [record.tab_sep_result for record in self.kept.items]

    def fields(self, place):
        return [field.value for field in self.kept.items[int(place) - 1].items]

    def names(self, place):
        return [field.name for field in self.kept.items[int(place) - 1].items]

    def item(self, id):
        try:
            return [self.kept.item(id).tab_sep_result]
        except KeyError:
            return ["missing"]

    def check_numbered(self, text):
        def is_right(number, record):
            return self.kept.item(number) == record and record.tab_sep_result == f"{number}\t{text}"

        return [sum(is_right(*placed) for placed in enumerate(self.kept.items, start=1))]

    async def steps(self):
        steps = await current(self.job.steps)
        return [f"{step.name}:{spell(step.is_output_step)}:{spell(step.is_completed)}" for step in steps]

    async def results_of_steps(self):
        steps = [step for step in await current(self.job.steps) if step.is_output_step and step.is_completed]
        return [f"{step.name}:{(await settled(step.get_results(self.connection, True))).count}" for step in steps]

    async def get_job(self):
        self.job = await settled(self.connection.get_job(self.id))

    async def wait_done(self):
        await self.get_job()
        while not await current(self.job.is_done):
            await asyncio.sleep(0.02)
            await self.get_job()

    async def job_state(self):
        return [await current(self.job.is_done), await current(self.job.is_results_retrieved)]

    async def cancel(self):
        await self.get_job()
        await settled(self.job.cancel())

    async def retry(self):
        await self.get_job()
        await settled(self.job.retry())

    async def delete(self):
        await self.get_job()
        await settled(self.job.delete())

    async def variable(self, method, *arguments, per):
        variable = await settled(method(*arguments, per=dict(zip(per[::2], per[1::2], strict=True))))
        return [variable.value, variable.is_default]

    def get_variable(self, name, *per):
        return self.variable(self.connection.get_variable, name, per=per)

    def set_variable(self, name, value, *per):
        return self.variable(self.connection.set_variable, name, value, per=per)

    def reset_variable(self, name, *per):
        return self.variable(self.connection.reset_variable, name, per=per)

    async def wait_idle(self):
        while (state := (await settled(self.job.status())).state) in ("queued", "running"):
            await asyncio.sleep(0.02)
        return [state]

    async def step_states(self):
        return [f"{step.name}:{step.state}" for step in await current(self.job.steps)]

    async def deliveries(self):
        deliveries = await current(self.job.deliveries)
        self.message = deliveries[-1].error
        return [f"{it.step}:{it.state}:{','.join(it.email)}:{it.ftp}" for it in deliveries]

    async def delivery_tries(self):
        delivery = (await current(self.job.deliveries))[0]
        return [",".join(delivery.files), delivery.attempts, delivery.error]

    async def reviews(self, which):
        reviews = await settled(self.connection.list_reviews(all=which == "all"))
        return [f"{review.dsa}:{review.step}:{review.state}" for review in reviews]

    async def review(self, step, reviewer):
        review = await settled(self.connection.get_review(self.id, step, reviewer=reviewer))
        self.kept_review, self.kept_rows = review, {}
        return [review.step, review.instructions, ",".join(review.editable_fields)]

    def review_state(self):
        review = self.kept_review
        return [review.state, review.row_count, review.approved_count, review.rejected_count]

    async def rows(self, which):
        rows = self.kept_review.rows(undecided=which == "undecided")
        rows = [row async for row in rows] if inspect.isasyncgen(rows) else list(rows)
        self.kept_rows |= {str(row.number): row for row in rows}
        return [row.number for row in rows]

    async def read_row(self, number):
        self.kept_rows[number] = await settled(self.kept_review.row(int(number)))

    def row_values(self, number):
        return [field.value for field in self.kept_rows[number].record.items]

    def row_original(self, number):
        return [field.value for field in self.kept_rows[number].original.items]

    def row_field(self, number, name):
        return [self.kept_rows[number][name]]

    def row_decision(self, number):
        row = self.kept_rows[number]
        return [row.verdict, row.reviewer, row.note, row.revision]

    def approve(self, number, note):
        return self.kept_rows[number].approve(note)

    def reject(self, number, note):
        return self.kept_rows[number].reject(note)

    def undo(self, number, note):
        return self.kept_rows[number].undo(note)

    def edit(self, number, note, *edits):
        values = [None if value == "<null>" else value for value in edits[1::2]]
        return self.kept_rows[number].edit(dict(zip(edits[::2], values, strict=True)), note)

    async def reject_as(self, reviewer, number, note):
        review = await settled(self.connection.get_review(self.id, reviewer=reviewer))
        await settled((await settled(review.row(int(number)))).reject(note))

    def rest(self, verdict, note):
        return (self.kept_review.approve_rest if verdict == "approved" else self.kept_review.reject_rest)(note)

    async def history(self):
        def describe(it):
            rows = ",".join(f"{numbers[0]}-{numbers[-1]}" for numbers in it.rows)
            edits = ",".join(f"{name}={spell(value)}" for name, value in it.edits.items())
            return f"{it.revision}:{it.verdict}:{it.reviewer}:{it.note}:{rows}:{edits}"

        return map(describe, await settled(self.kept_review.history()))

    async def dsas(self):
        return [dsa.name for dsa in await settled(self.connection.get_process_maps())]

    async def dsa(self, name):
        dsa = await settled(self.connection.get_process_map(name))
        lists = [[field.name for field in dsa.input_fields], dsa.outputs, dsa.db_connections]
        return [dsa.name, dsa.description, *map(",".join, lists)]

    async def ping(self):
        return [await settled(self.connection.ping())]

    def message_has(self, text):
        return [text in self.message]

"""A class follows its teacher and votes, on cold servers: python -m benchmarks.classroom --help

One server keeps its rooms in SQLite. Replicas share PostgreSQL, behind PgBouncer.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.support.live_client import LiveClient
from benchmarks.support.timing import report_result, sample_memory
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEP_INDICES, STEPS
from harness.postgres import run_pgbouncer, run_postgres
from harness.server import run_server

JOINING_COUNT = 4  # students at a time, per replica
IDLE_SECONDS, VOTE_SECONDS = 2, 10
# The two largest charts, and an experiment that trains a model and reveals a chart.
CHART_LABELS, QUESTION_LABEL = ("5", "7"), "10b"
IS_LOADED = r"\A(?!.*Loading…).*"  # a prefix for a pattern

rng = random.Random(0)


class Classroom:
    """A teacher on the first of `servers`, and `student_count` students on each."""

    def __init__(self, servers, student_count):
        self.servers, self.teacher = servers, LiveClient()
        self.students = [LiveClient() for _ in range(student_count * len(servers))]
        self._processes = [psutil.Process(server.process.pid) for server in servers]

    def read_cpu_time(self):
        """Return the servers' CPU time so far, in ms per student."""
        seconds = sum(sum(process.cpu_times()[:2]) for process in self._processes)
        return 1000 * seconds / len(self.students)

    async def open_room(self):
        await self.teacher.open_page(self.servers[0].url, "class")
        await self.teacher.wait_for_text("Open a room")
        await self.teacher.click_button("Open a room")
        code = (await self.teacher.wait_for_text(r"Room \*\*(\w+)"))[0][1].decode()
        await self.teacher.click_button("Teach the lesson")
        await self.teacher.wait_for_text("Next")
        semaphore = asyncio.Semaphore(JOINING_COUNT * len(self.servers))

        async def join_room(index, student):
            async with semaphore:
                server = self.servers[index % len(self.servers)]
                await student.open_page(server.url, "class", code=code)
                await student.wait_for_text("Join a room")
                await student.click_button("Join", {"Room code": code, "Your name": f"S{index}"})
                await student.wait_for_text(IS_LOADED + re.escape(STEPS[0].heading))

        await asyncio.gather(*(join_room(*pair) for pair in enumerate(self.students)))

    async def measure_change(self, name, action, pattern):
        """Report how long after the teacher's `action` students see `pattern`, and the figure."""
        start_time, cpu_time = time.perf_counter(), self.read_cpu_time()

        async def wait_for_change(student):
            _, text_time = await student.wait_for_text(pattern)
            _, figure_time = await student.wait_for_text(IS_LOADED + pattern)
            return text_time - start_time, figure_time - start_time

        _, *delays = await asyncio.gather(action, *map(wait_for_change, self.students))
        text_delay, figure_delay = np.percentile(delays, 95, axis=0)
        report_result(f"  {name}: reaches 95%", text_delay, "s", at_most=2)
        report_result("    with its figure", figure_delay, "s", at_most=5)
        report_result("    server CPU per student", self.read_cpu_time() - cpu_time, "ms")

    async def measure_step(self, label):
        step = STEPS[STEP_INDICES[label] - 1]
        pattern = QUESTIONS[step.id].prompt if step.id in QUESTIONS else step.heading
        action = self.teacher.press_step_key(STEP_INDICES[label])
        await self.measure_change(f"step {label}", action, re.escape(pattern))

    async def measure_votes(self, options):
        """Students vote at random times, from a second after each sees the question."""

        async def cast_vote(student):
            await student.wait_for_text(re.escape(options[0]))
            due_time = time.perf_counter() + 1 + rng.uniform(0, VOTE_SECONDS)
            await asyncio.sleep(due_time - time.perf_counter())
            await student.click_button(rng.choice(options))
            return (await student.wait_for_text("You said"))[1] - due_time

        latencies = 1000 * np.array(await asyncio.gather(*map(cast_vote, self.students)))
        await self.teacher.wait_for_text(f"{len(latencies)} of {len(latencies)} voted")
        report_result("  vote: median", np.median(latencies), "ms")
        report_result("  vote: 95th percentile", np.percentile(latencies, 95), "ms", at_most=250)

    async def measure_lesson(self):
        await self.open_room()
        cpu_time = self.read_cpu_time()
        await asyncio.sleep(IDLE_SECONDS)
        idle_time = (self.read_cpu_time() - cpu_time) / IDLE_SECONDS
        report_result("  idle: server CPU per student and second", idle_time, "ms")
        for label in CHART_LABELS:
            await self.measure_step(label)
        options = QUESTIONS[STEPS[STEP_INDICES[QUESTION_LABEL] - 1].id].options
        await asyncio.gather(self.measure_step(QUESTION_LABEL), self.measure_votes(options))
        action = self.teacher.click_button("Reveal the answer")
        await self.measure_change("reveal", action, "(?:Right!|answer is)")
        clients = [self.teacher, *self.students]
        report_result("  errors", sum(len(client.errors) for client in clients), "", at_most=0)
        await asyncio.gather(*(client.close() for client in clients))


def measure_run(student_count, replica_count):
    with ExitStack() as stack:
        if replica_count == 1:
            url = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/rooms.sqlite3"
        else:
            postgres = stack.enter_context(run_postgres())
            url = stack.enter_context(run_pgbouncer(postgres.create_database()))
        max_count = str(student_count * replica_count)
        servers = [
            stack.enter_context(
                run_server(CATLR_DATABASE_URL=url, CATLR_MAX_PARTICIPANTS=max_count)
            )
            for _ in range(replica_count)
        ]
        samples = [stack.enter_context(sample_memory(server.process)) for server in servers]
        asyncio.run(Classroom(servers, student_count).measure_lesson())
    report_result("  peak memory of a server", max(map(max, samples)), "MB", at_most=690)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.classroom")
    parser.add_argument("--students", type=int, default=200, help="per replica (default: 200)")
    parser.add_argument("--replicas", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    for run in range(arguments.runs):
        print(f"Run {run + 1}: {arguments.replicas} × {arguments.students} students", flush=True)
        measure_run(arguments.students, arguments.replicas)


if __name__ == "__main__":
    main()

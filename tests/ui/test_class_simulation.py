"""A seeded class on a real server, with closed tabs, delays, fast key presses and restarts.

The sleeps are the simulated people's delays. Every check waits for a state.
"""

import asyncio
import csv
import json
import random
import re
from contextlib import ExitStack

from benchmarks.support.live_client import LiveClient
from catlr import classroom
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEP_INDICES, STEPS
from harness.server import run_server
from harness.store import BrowserStore

SEED, STUDENT_COUNT = 26, 10
QUESTION_LABELS, RESTART_LABELS = ("12a", "9a", "12b", "10c", "12d"), ("9a", "12d")
VOTE_PATTERN = r"You said: \*\*(.+?)\*\*"


class Visitor:
    """A browser profile with one tab, and its own random choices."""

    def __init__(self, name):
        self.name, self.rng = name, random.Random(f"{SEED} {name}")
        self.store, self.tab, self.errors = BrowserStore(), None, []
        self.confirmed_votes = {}  # by step id

    async def reopen_tab(self, url, page, **query):
        if self.tab:
            await self.tab.close()
        self.tab = LiveClient(self.store)
        self.tab.errors = self.errors
        await self.tab.open_page(url, page, **query)

    async def wait_briefly(self, max_seconds):
        await asyncio.sleep(self.rng.uniform(0, max_seconds))

    async def join_room(self, url, code):
        await self.reopen_tab(url, "class", code=code)
        await self.tab.wait_for_text("Join a room")
        for _ in range(self.rng.randint(1, 3)):
            await self.tab.click_button("Join", {"Room code": code, "Your name": self.name})
            await self.wait_briefly(0.03)
        await self.tab.wait_for_text("You are in room")

    async def answer_question(self, url, code, step, has_restarted=False):
        question = QUESTIONS[step.id]
        await self.wait_briefly(0.5)
        if has_restarted or self.rng.random() < 0.3:
            page, query = self.rng.choice([("class", {"code": code}), ("lesson", {"step": "2"})])
            await self.reopen_tab(url, page, **query)
        await self.tab.wait_for_text(re.escape(question.prompt))
        if not self.tab.search_text(VOTE_PATTERN):
            for option in self.rng.sample(question.options, self.rng.randint(1, 2)):
                await self.tab.click_button(option)
        vote = (await self.tab.wait_for_text(VOTE_PATTERN))[0][1].decode()
        assert self.confirmed_votes.setdefault(step.id, vote) == vote

    async def press_keys_until(self, index):
        """Overshoot the step at `index` and come back, faster than the pages can follow."""
        for offset in [*self.rng.choices((-2, 1, 2), k=self.rng.randint(2, 6)), 0]:
            await self.tab.press_step_key(index + offset)
            await self.wait_briefly(0.1)


async def wait_for_text(visitors, pattern):
    await asyncio.gather(*(visitor.tab.wait_for_text(pattern) for visitor in visitors))


async def simulate_class(teacher, students, server, restart_server):
    await teacher.reopen_tab(server.url, "class")
    await teacher.tab.wait_for_text("Open a room")
    await teacher.tab.click_button("Open a room")
    code = (await teacher.tab.wait_for_text(r"Room \*\*(\w+)"))[0][1].decode()
    await asyncio.gather(*(student.join_room(server.url, code) for student in students))
    await teacher.tab.click_button("Teach the lesson")
    await teacher.tab.wait_for_text("Next")
    await teacher.tab.press_step_key(STEP_INDICES["11"])  # left while its features are computing
    await wait_for_text(students, "11. Better inputs")

    for label in QUESTION_LABELS:
        step = STEPS[STEP_INDICES[label] - 1]
        await teacher.press_keys_until(STEP_INDICES[label])
        tasks = [asyncio.create_task(s.answer_question(server.url, code, step)) for s in students]
        if label in RESTART_LABELS:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                if not task.cancel():
                    task.result()
            server = restart_server(server)
            await teacher.reopen_tab(server.url, "lesson")
            tasks = [student.answer_question(server.url, code, step, True) for student in students]
        await asyncio.gather(*tasks)
        await teacher.tab.wait_for_text(f"{STUDENT_COUNT} of {STUDENT_COUNT} voted")
        await teacher.tab.click_button("Reveal the answer")
        await wait_for_text(students, "Right!|answer is")

    await teacher.press_keys_until(STEP_INDICES["7"])
    await wait_for_text([teacher, *students], r"\A(?!.*Loading…).*7\. All 12,288 weights")
    await asyncio.gather(*(visitor.tab.close() for visitor in (teacher, *students)))


def test_class_ends_with_one_row_per_student_and_every_vote_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CATLR_DATABASE_URL", f"sqlite:///{tmp_path / 'rooms.sqlite3'}")
    teacher = Visitor("Teacher")
    students = [Visitor(f"Student {index}") for index in range(STUDENT_COUNT)]
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "server.log").open("a"))

        def restart_server(server):
            server.process.kill()
            server.process.wait()
            return stack.enter_context(run_server(log=log))

        server = stack.enter_context(run_server(log=log))
        asyncio.run(simulate_class(teacher, students, server, restart_server))

    [token] = (json.loads(text) for key, text in teacher.store.records.items() if "/token" in key)
    roster = classroom.read_roster(token)
    assert sorted(row.name for row in roster) == [student.name for student in students]
    assert {row.presence.step for row in roster} == {None}  # all still follow
    rows = csv.DictReader(classroom.export_csv(token).splitlines())
    votes = [(row["name"], row["question_id"].partition(":")[0], row["answer"]) for row in rows]
    expected = [(s.name, *vote) for s in students for vote in s.confirmed_votes.items()]
    assert sorted(votes) == sorted(expected) and len(votes) == STUDENT_COUNT * len(QUESTION_LABELS)
    assert [error for visitor in (teacher, *students) for error in visitor.errors] == []
    assert "Traceback" not in (tmp_path / "server.log").read_text()

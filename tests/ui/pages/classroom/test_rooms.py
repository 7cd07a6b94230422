import os
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import sqlalchemy as sa

from catlr import classroom
from catlr.classroom import database, snapshots
from catlr.classroom.records import Presence
from catlr.lesson.steps import STEPS
from harness.paths import ROOT
from tests.ui.pages.classroom.conftest import (
    QUESTION_STEP,
    go_to_step,
    read_tallies,
    select_host_tab,
    serialize_page,
)


def test_visitor_outside_a_room_loads_no_database(tmp_path):
    program = (
        "import sys; from tests.ui.pages.conftest import AppDriver\n"
        "AppDriver('class', code='CDF347').switch_page('lesson').click_button('Next')\n"
        "assert not {'sqlalchemy', 'alembic'} & sys.modules.keys()"
    )
    environment = os.environ | {"CATLR_HOME": str(tmp_path), "CATLR_DATABASE_URL": ""}
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=environment, check=True)
    assert not list(tmp_path.glob("*.sqlite3"))


def test_wrong_code_and_wrong_host_link_are_explained(open_page):
    page = open_page("class", code="CDF347", host="cut-short")
    assert "This host link is incomplete" in page.text
    assert "Enter a name" in page.click_button("Join").text
    page.find_widget("text_input", "Your name").set_value("Student")
    assert "No room has this code" in page.click_button("Join").text


def test_student_follows_roams_and_follows_again(host, student):
    go_to_step(host, 3)
    assert STEPS[2].heading in student.switch_page("lesson").text
    assert not {"Back", "Next"} & {button.label for button in student.app.button}
    student.set_value("toggle", "Follow teacher", False).click_button("Back")
    host.click_button("Next")
    assert student.run_script().session.lesson.step == 2
    [row] = classroom.read_roster(host.session.classroom.token)
    assert row.presence == Presence(2)
    assert STEPS[3].heading in student.set_value("toggle", "Follow teacher", True).text


def test_student_who_stops_following_on_the_class_page_keeps_the_step(host, student):
    go_to_step(host, 3)
    session = student.run_script().set_value("toggle", "Follow teacher", False).session
    assert (session.page, session.lesson.step) == ("lesson", 3)


def test_link_to_another_step_does_not_stop_following(open_page, host, student):
    go_to_step(host, QUESTION_STEP)
    page = open_page("lesson", student.store, step="2")
    assert page.session.classroom.is_following and page.find_widget("button", "4,096")


def test_new_room_starts_at_the_first_step(open_page):
    page = open_page("lesson", step="12a").switch_page("class").click_button("Open a room")
    assert page.switch_page("lesson").session.lesson.step == 1


def test_student_follows_the_dataset(host, student, course_dataset):
    host.switch_page("lesson").select_option("Data", "course")
    assert student.switch_page("lesson").session.source == "course"
    assert student.session.classroom.is_following


def test_second_host_device_follows_instead_of_resetting_the_room(open_page, host):
    go_to_step(host, 3)
    second = open_page("class", host=host.session.classroom.token).switch_page("lesson")
    assert second.session.lesson.step == 3
    second.click_button("Next")
    assert host.run_script().session.lesson.step == 4


def test_host_keeps_the_step_after_an_interrupted_run(host, monkeypatch):
    go_to_step(host, 2)
    monkeypatch.setattr(snapshots, "MAX_AGE", 3600)
    state = host.session.classroom
    # A run publishes step 3, and the next key press stops it before it refreshes the snapshot.
    state.position, host.session.lesson.step = replace(state.position, step=3), 3
    classroom.set_position(state.token, state.position)
    assert host.click_button("Next").session.lesson.step == 4
    assert snapshots.read_snapshot(state.code).position.step == 4


def test_answer_is_withheld_until_the_host_reveals_it(host, student):
    go_to_step(host, QUESTION_STEP)
    student.switch_page("lesson").click_button("4,096")
    assert "12,288" not in student.text
    assert "1 of 1 voted" in serialize_page(host.run_script())
    assert "(right)" not in serialize_page(host)
    assert "12,288 (right)" in serialize_page(host.click_button("Reveal"))
    assert "12,288" in student.run_script().text


def test_student_on_another_step_sees_the_answer_at_once(host, student):
    go_to_step(host, 2)
    student.set_value("toggle", "Follow teacher", False)
    assert "12,288" in go_to_step(student, QUESTION_STEP).click_button("4,096").text
    assert read_tallies(host) == {"weight-count": {"4,096": 1}}


def test_invitation_in_a_new_tab_returns_to_the_same_student(open_page, host, student):
    code = host.session.classroom.code
    assert "You are in room" in open_page("class", student.store, code=code).text
    assert len(classroom.read_roster(host.session.classroom.token)) == 1


def test_joining_another_room_keeps_the_first(open_page, host):
    code, other_host = host.session.classroom.code, open_page("class").click_button("Open a room")
    page = open_page("class", host.store, code=other_host.session.classroom.code)
    page.find_widget("text_input", "Your name").set_value("Student")
    assert "You are in room" in page.click_button("Join").text
    assert page.click_button(f"Return to room {code} as its host").session.classroom.is_host


def test_guess_from_before_joining_is_not_a_vote(open_page, host):
    page = open_page("lesson", step="12a").click_button("4,096").switch_page("class")
    page.find_widget("text_input", "Room code").set_value(host.session.classroom.code)
    page.find_widget("text_input", "Your name").set_value("Student")
    assert page.click_button("Join").session.classroom.code
    assert read_tallies(host) == {}


def test_vote_during_an_outage_is_sent_afterwards(host, student, monkeypatch):
    go_to_step(host, QUESTION_STEP)
    student.switch_page("lesson")
    with monkeypatch.context() as patch:
        failure = sa.exc.OperationalError("", None, Exception("connection refused"))
        patch.setattr(database._engine_cache, "get_engine", Mock(side_effect=failure))
        assert "your answers are kept" in student.click_button("4,096").text
        assert "not saved" in host.click_button("Reveal").text
        host.click_button("Next")
    assert "not answering" not in student.run_script().text
    assert read_tallies(host) == {"weight-count": {"4,096": 1}}
    host.run_script()
    assert STEPS[QUESTION_STEP].heading in student.run_script().text


def test_host_link_is_shown_only_on_request_and_never_while_presenting(open_page, host):
    token = host.session.classroom.token
    host = open_page("class", host=token)
    assert host.session.classroom.is_host and "host" not in host.app.query_params
    for tab in ("Invite", "Students", "Challenge", "Manage"):
        assert token not in serialize_page(select_host_tab(host, tab))
    host.app.session_state["host_tab"] = "Manage"
    assert token in serialize_page(host.set_value("toggle", "Show the host link", True))
    host.find_widget("toggle", "Present").set_value(True)
    assert token not in serialize_page(select_host_tab(host, "Manage"))


def test_names_appear_only_in_the_roster(host, student):
    student.set_value("toggle", "stuck", True)
    for tab in ("Invite", "Challenge", "Manage"):
        assert "*x*" not in serialize_page(select_host_tab(host, tab))
    contents = serialize_page(select_host_tab(host, "Students"))
    assert "&lt;b&gt;*x*&lt;/b&gt; :red[y] $z$ (#1)" in contents and "Stuck on 1<" in contents


def test_repeated_rate_uses_no_attempt_and_the_fourth_is_refused(host, student):
    select_host_tab(host, "Challenge").find_widget("button", "Start the challenge").click()
    select_host_tab(host, "Challenge")
    student.run_script()
    for rate in (0.001, 0.001, 0.002, 1.0):
        student.find_widget("select_slider", "Learning rate").set_value(rate)
        student.click_button("Run (")
    assert student.find_widget("button", "Run (0 left)").disabled
    assert "3 runs. The best: α = 0.002" in select_host_tab(host, "Challenge").text


def test_deleted_room_releases_its_members(host, student):
    classroom.delete_room(host.session.classroom.token)
    for page in (host, student):
        assert "This room is closed" in page.run_script().text
        assert page.find_widget("button", "Open a room")

"""Returning, leaving, and what a room's members may see."""

from catlr import classroom
from catlr.classroom import snapshots
from catlr.classroom.records import Challenge
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEP_INDICES
from tests.helpers import make_two_classes, make_zip
from tests.ui.pages.classroom.conftest import (
    QUESTION_STEP,
    go_to_step,
    select_host_tab,
    serialize_page,
)


def join_room(page, code, name=""):
    page.switch_page("class").find_widget("text_input", "Room code").set_value(code)
    page.find_widget("text_input", "Your name").set_value(name)
    return page.click_button("Join")


def test_return_code_restores_the_vote_in_a_locked_room(open_page, host, student):
    go_to_step(host, QUESTION_STEP)
    student.run_script().click_button("4,096")
    classroom.set_locked(host.session.classroom.token, True)
    page = join_room(open_page("class"), host.session.classroom.code, "Student")
    assert "return code" in page.text
    select_host_tab(host.switch_page("class"), "Students")
    host.find_widget("selectbox", "Student").set_value(1)
    select_host_tab(host, "Students").find_widget("button", "Create a return code").click()
    [return_code] = select_host_tab(host, "Students").app.code
    assert "You said: **4,096**" in join_room(page, return_code.value).text
    assert page.session.classroom.name == student.session.classroom.name
    assert "another browser" in student.run_script().text


def test_student_who_left_is_not_stuck_or_awaited(open_page, host, student):
    go_to_step(host, QUESTION_STEP)
    join_room(open_page("class"), host.session.classroom.code, "Voter").click_button("4,096")
    student.set_value("toggle", "stuck", True)
    assert "1 of 2 voted" in serialize_page(host.run_script())
    student.click_button("Leave the room")
    contents = serialize_page(host.run_script())
    assert "1 of 1 voted" in contents and "1 stuck" not in contents


def test_lesson_of_a_host_with_own_images_stays_on_the_rooms_dataset(host, student):
    go_to_step(host, STEP_INDICES["9a"])
    host.upload_archive(make_zip(make_two_classes()))
    assert host.session.uses_own_images
    assert "one data set" in host.switch_page("lesson").text
    student.run_script().click_button(QUESTIONS["test-accuracy"].options[0])
    assert "1 of 1 voted" in serialize_page(host.run_script())
    host.click_button("Reveal")
    assert "Waiting" not in student.run_script().text


def test_recap_counts_only_this_rooms_revealed_votes(open_page, host):
    page = open_page("lesson", step="12a").click_button("12,288")  # right, before this room
    go_to_step(host, QUESTION_STEP)
    join_room(page, host.session.classroom.code, "Student").click_button("4,096")
    go_to_step(page.set_value("toggle", "Follow teacher", False), STEP_INDICES["14"])
    assert "Your guesses" not in page.text and "My answers" not in serialize_page(page)
    host.click_button("Reveal")
    assert "**0 of 1** right" in page.run_script().text
    go_to_step(host, STEP_INDICES["9a"])
    assert "not revealed yet" in serialize_page(page.run_script())


def test_run_after_the_challenge_has_ended_is_dropped(host, student):
    token = host.session.classroom.token
    classroom.set_challenge(token, Challenge(1, "starter", 20))
    student.run_script()
    classroom.set_challenge(token, Challenge(1, "starter", 20, is_open=False))
    assert "The challenge has ended. No runs." in student.click_button("Run (").run_script().text
    assert not student.session.classroom.responses
    assert not snapshots.read_snapshot(host.session.classroom.code).runs

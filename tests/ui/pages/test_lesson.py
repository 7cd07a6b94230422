import html
import re

import pytest
from PIL import Image

from catlr.io.images import encode_image
from catlr.lesson.questions import QUESTIONS
from catlr.lesson.steps import STEP_INDICES, STEPS
from tests.helpers import make_two_classes, make_zip

# By step label: (widget type, label, value) for the ends of each control's range.
ACTIONS = {
    "1": [("button_group", "colour", "black"), ("button_group", "colour", "any…")],
    "3a": [("slider", "another image", 1)],
    "3b": [("slider", "Drag z", -8.0)],
    "4": [("slider", "answer a", 0.01)],
    "5": [("select_slider", "learning rate", 5), ("toggle", "3D", True)],
    "6a": [("slider", "Move w", 2.0), ("button_group", "Label y", 0)],
    "6b": [("button_group", "Step", 3), ("button_group", "phases", "Update")],
    "6c": [("select_slider", "step", 2000)],
    "7": [("select_slider", "third rate", 30)],
    "9b": [("select_slider", "Penalty", 1000), ("select_slider", "Stop", 10)],
    "13": [("button_group", "learn", "XOR")],
}


def read_screen(page):
    """Return the page's Markdown, and the text of its HTML figures."""
    bodies = (element.proto.body for element in page.app.get("html"))
    return "\n".join([page.text, *(html.unescape(re.sub("<.*?>", " ", body)) for body in bodies)])


def go_to_step(page, label):
    return page.set_value("selectbox", "Step", STEP_INDICES[label])


def choose_option(page, option):
    [button] = [button for button in page.app.button if button.label == option]
    button.click()
    return page.run_script()


def complete_lesson(page):
    """Use every control, choose each question's second option, and return all rendered text."""
    screens = []
    for step in STEPS:
        assert page.app.title[0].value == step.heading
        screens.append(read_screen(page))
        for action in ACTIONS.get(step.label, []):
            screens.append(read_screen(page.set_value(*action)))
            assert (
                screens[-1] != screens[-2] or action[0] == "toggle" or page.session.uses_own_images
            )
        if question := QUESTIONS.get(step.id):
            screens.append(read_screen(choose_option(page, question.options[1])))
        assert not page.app.error
        if step is not STEPS[-1]:
            page.click_button("Next")
    assert len(page.session.lesson.answers) == len(QUESTIONS)
    text = "\n".join(screens)
    assert not re.search(r"\b(nan|inf)\b|\$(posi|nega)tive", text)
    return text


@pytest.fixture
def without_features(monkeypatch):
    monkeypatch.setattr("catlr.ui.views.lesson.pretrained.check_backbone", lambda *_: False)


def make_solid_images(colors):
    return {
        path: encode_image(Image.new("RGB", (8, 8), color), "PNG") for path, color in colors.items()
    }


def test_full_lesson_marks_and_counts_the_answers(open_page, without_features):
    text = complete_lesson(open_page("lesson"))
    assert "You said: **60% to 75%**. Right!" in text
    assert "You said: **4,096**. The answer is: **12,288**." in text
    assert "**5 of 10** right" in text


def test_full_lesson_shows_uploaded_class_names_as_text(open_page, backbone_session):
    archive = make_zip(make_two_classes("$ants", "<b>bees"))
    page = open_page("pictures").upload_archive(archive, "quiz.zip")
    text = complete_lesson(page.switch_page("lesson"))
    assert r"“\$ants”" in text and "On pretrained features" in text
    assert "Now “<b>bees”" in text  # read_screen would have removed an unescaped tag
    assert not re.search(r"\bcats?\b", text)


def test_separable_dataset_gets_no_false_claim(open_page, without_features):
    files = make_solid_images(
        {
            f"{name}/{index}.png": (red + index, 9, 9)
            for name, red in (("dark", 10), ("light", 200))
            for index in range(3)
        }
    )
    page = open_page("pictures").upload_archive(make_zip(files)).switch_page("lesson")
    text = complete_lesson(page)
    assert "A small penalty on w" in text and "there is none here" in text
    assert "left and right decide nothing" in text and "subjects are the same" not in text


def test_controls_and_settings_change_no_other_step_or_record(open_page):
    def read_steps(page):
        return [read_screen(go_to_step(page, label)) for label in ("1", "8", "9a", "10c")]

    page = choose_option(open_page("lesson", step="9"), "60% to 75%")
    expected_screens, expected_answers = read_steps(page), dict(page.session.lesson.answers)
    go_to_step(page, "9b")
    for action in ACTIONS["9b"]:
        page.set_value(*action)
    assert read_steps(page) == expected_screens and page.session.lesson.answers == expected_answers
    linked_page = open_page("lesson", step="9", steps="0", learning_rate="1e308", threshold="0.9")
    assert read_steps(choose_option(linked_page, "60% to 75%")) == expected_screens


def test_result_is_hidden_until_a_guess_on_that_dataset(open_page, shared_directory):
    page = open_page("lesson", step="9")
    assert "61.0%" not in read_screen(page)
    choose_option(page, "Under 60%").switch_page("train").switch_page("lesson")
    assert "You said: **Under 60%**" in page.text and "61.0%" in read_screen(page)
    page.select_option("Data set", "course")
    assert "You said" not in page.text and "70.0%" not in read_screen(page)


def test_maths_and_notes_are_one_click_away(open_page):
    page = open_page("lesson", step="6")
    assert "denominators cancel" not in page.text
    assert "denominators cancel" in page.click_button("Maths and code").text
    assert "def compute_gradients" in page.app.code[0].value
    assert "Read the top row" in page.click_button("Notes").text

"""The files that `catlr grade` writes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from catlr.homework.grading.grades import MAX_SCORE, Grade
from catlr.homework.mistakes import Mistake
from catlr.homework.results import FUNCTION_NAMES, OPTIONAL_FUNCTIONS
from catlr.io.tables import format_csv

GRADE_COLUMNS = ("student_id", "name", "score", "max_score", "is_late", "problem", *FUNCTION_NAMES)
# Moodle's offline grading worksheet is refused without the first three.
MOODLE_COLUMNS = ("Identifier", "Grade", "Last modified (grade)", "Full name", "Feedback comments")
CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Neuron homework")
STYLE = """
body { font: 1rem/1.5 system-ui; max-width: 48rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: 0.4rem; text-align: left; vertical-align: top; border-top: 1px solid #8886; }
"""


def build_output_files(platform: str, grades: Sequence[Grade]) -> dict[str, str]:
    """Return the text of each file, by its path in the output directory."""
    pages = dict(zip(_name_feedback_pages(grades), grades, strict=True))
    files = {path: _format_feedback_page(grade) for path, grade in pages.items()}
    files["summary.html"] = _format_summary_page(pages)
    # Excel needs the byte order mark to read the names as UTF-8.
    files["grades.csv"] = "\ufeff" + format_csv(GRADE_COLUMNS, map(_format_grade_row, grades))
    if platform == "moodle":
        rows: list[list[object]] = [
            [f"Participant {g.student.id}", g.score, "-", g.student.name, _format_feedback(g)]
            for g in grades
        ]
        files["moodle.csv"] = format_csv(MOODLE_COLUMNS, rows)
    elif platform == "canvas":
        rows = [["Points Possible", "", "", "", "", MAX_SCORE]]
        rows += [[g.student.name, g.student.id, "", "", "", g.score] for g in grades]
        files["canvas.csv"] = format_csv(CANVAS_COLUMNS, rows)
    return files


def _format_grade_row(grade: Grade) -> list[object]:
    student, passed = grade.student, {check.function: int(check.passed) for check in grade.checks}
    is_late = "" if student.is_late is None else int(student.is_late)
    marks = [passed.get(name, "") for name in FUNCTION_NAMES]
    return [student.id, student.name, grade.score, MAX_SCORE, is_late, grade.problem, *marks]


def _name_feedback_pages(grades: Sequence[Grade]) -> Iterable[str]:
    """Yield paths that are valid and distinct on every file system."""
    used: set[str] = set()
    for grade in grades:
        words = dict.fromkeys([grade.student.name[:50], grade.student.id[:50]])
        stem = re.sub(r"[^\w-]+", "_", "_".join(words)).encode()[:200].decode(errors="ignore")
        while stem.casefold() in used:
            stem += "_"
        used.add(stem.casefold())
        yield f"feedback/{stem}.html"


def _format_feedback(grade: Grade) -> str:
    """Return HTML, which Moodle's comments also take."""
    paragraphs = [f"<b>{grade.score} of {MAX_SCORE}</b> required functions are correct."]
    if grade.file_name:
        paragraphs.append(f"The graded file is <code>{escape(grade.file_name)}</code>.")
    if grade.problem:
        paragraphs.append(escape(grade.problem))
    for check in grade.checks:
        if check.function in FUNCTION_NAMES:
            note = " (optional, not marked)" if check.function in OPTIONAL_FUNCTIONS else ""
            message = "<br>".join(map(escape, check.message.splitlines()))
            paragraphs.append(
                f"<b>{'✓' if check.passed else '✗'} {check.function}</b>{note}<br>{message}"
            )
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def _format_feedback_page(grade: Grade) -> str:
    return _format_page(f"Feedback for {grade.student.name}", _format_feedback(grade))


def _format_summary_page(pages: dict[str, Grade]) -> str:
    checks = [check for grade in pages.values() for check in grade.checks]
    checked = Counter(check.function for check in checks)
    passed = Counter(check.function for check in checks if check.passed)
    counts = Counter(mistake for grade in pages.values() for mistake in sorted(grade.mistakes))
    functions = [(name, passed[name], checked[name]) for name in FUNCTION_NAMES]
    mistakes = [
        (count, name, escape(Mistake[name.upper()].value)) for name, count in counts.most_common()
    ]
    students = [
        (f'<a href="{path}">{escape(grade.student.name)}</a>', grade.score, escape(grade.problem))
        for path, grade in pages.items()
    ]
    sections = [
        _format_table("Mistakes", ("Students", "Mistake", "What they were told"), mistakes),
        _format_table("Functions", ("Function", "Correct", "Checked"), functions),
        _format_table("Students", ("Name", f"Score of {MAX_SCORE}", "Problem"), students),
    ]
    return _format_page("The class's homework", "".join(sections))


def _format_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are HTML."""
    lines = ["<tr>" + "".join(f"<th>{cell}" for cell in header)]
    lines += ["<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows]
    return "\n".join([f"<h2>{title}</h2><table>", *lines, "</table>"])


def _format_page(title: str, body: str) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<meta name="color-scheme" content="light dark"><title>{escape(title)}</title>'
        f"<style>{STYLE}</style><h1>{escape(title)}</h1>\n{body}\n</html>\n"
    )

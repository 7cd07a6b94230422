"""Every submission of the in-process tests, with the mistakes that it must get anywhere."""

from tests.homework.helpers import edit_solution, extend_solution
from tests.homework.test_causes import CAUSES
from tests.homework.test_mistakes import SPELLINGS
from tests.homework.test_styles import STYLES

VERDICTS = {
    **{
        f"{mistake}: {new}": (edit_solution((old, new)), {function: [mistake]})
        for mistake, spellings in SPELLINGS.items()
        for (function, old), new in spellings
    },
    **{name: (extend_solution(code), {}) for name, code in STYLES.items()},
    **CAUSES,
}

import pytest

from tests.sessions.tabs import Tab, make_files


@pytest.fixture
def tab():
    """A tab whose project has three images in each class."""
    tab = Tab()
    tab.send_files("class", make_files([0, 1, 2]), class_id=0)
    tab.send_files("class", make_files([3, 4, 5]), class_id=1)
    return tab

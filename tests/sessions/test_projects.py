import numpy as np
import pytest

import catlr
from catlr import CatlrError
from catlr.datasets.export import export_zip
from catlr.features.registry import get_extractor
from catlr.sessions import projects
from catlr.sessions.project_data import save_project_features
from catlr.sessions.records import list_records
from tests.sessions.tabs import Tab, make_files

NAMES = [["0.png", "1.png", "2.png"], ["3.png", "4.png", "5.png"]]


def test_project_has_a_dataset_once_both_classes_have_images():
    tab = Tab()
    tab.send_files("class", make_files([0, 1]))
    assert tab.load_project().dataset_cache is None
    tab.send_files("capture", make_files([2, 3]), class_id=1)
    assert len(tab.load_project().dataset_cache.dataset.train) == 2


def test_repeats_and_unreadable_files_are_reported_until_dismissed(tab):
    tab.send_files("class", make_files([5, 6]) | {"bad.png": b"x"}, class_id=1)
    tab.send_files("class", make_files([7]), class_id=1)
    assert tab.list_names()[1] == [f"{index}.png" for index in range(3, 8)]
    [(report_id, report)] = Tab(tab.store).session.project.reports.items()
    assert [file.name for file in report.skipped] == ["bad.png", "5.png"]
    projects.dismiss_reports(tab.session, "first", [report_id])
    assert not tab.session.project.reports


def test_pending_upload_keeps_its_class_after_a_swap(tab):
    tab.store.add_upload("class", make_files([6]), "first", class_id=1)
    projects.set_positive_class(tab.session, "first", 0)
    collection = tab.load_project().collection
    assert collection.classes[collection.examples[-1].label] == "cat"
    assert collection.classes == ("cat", "not cat")


def test_upload_that_two_tabs_apply_adds_its_images_once(tab):
    other = Tab(tab.store)
    tab.store.add_upload("class", make_files([6]), "first", class_id=1)
    other.channel.receive_message(other.client.build_message())
    tab.run_page()
    assert other.list_names() == tab.list_names() == [NAMES[0], [*NAMES[1], "6.png"]]
    assert not tab.session.project.reports


def test_archive_fills_an_empty_project_and_never_replaces_images(tab):
    archive = {"pets.zip": export_zip(tab.load_project().collection)}
    tab.send_files("archive", archive)
    assert [(p.name, len(p.images)) for p in tab.session.projects.values()] == [
        ("My pictures", 6),
        ("pets", 6),
    ]
    assert tab.session.project.name == "pets" and tab.session.uses_own_images
    (empty := Tab()).send_files("archive", archive)
    assert list(empty.session.projects) == ["first"] and empty.list_names() == NAMES


def test_failed_operations_change_nothing(tab, monkeypatch):
    records = dict(list_records(tab.session.projects))
    monkeypatch.setenv("CATLR_MAX_PICTURES", "6")
    tab.send_files("class", make_files([6, 7]))
    tab.send_files("archive", {"bad.zip": b"x"})
    with pytest.raises(CatlrError, match="different names"):
        projects.rename_class(tab.session, "first", 0, " Cat ")
    with pytest.raises(CatlrError, match="name of its own"):
        projects.rename_project(tab.session, "first", " ")
    count_error, _ = tab.session.upload_errors.values()
    assert "(CATLR_MAX_PICTURES). 2 files were not added." in count_error
    assert dict(list_records(tab.session.projects)) == records and not tab.session.uploads


def test_fingerprint_changes_with_everything_that_changes_the_model(tab):
    session, project = tab.session, tab.session.project
    image_ids, fingerprints = project.list_image_ids(0), {project.compute_fingerprint()}
    session.threshold = 0.7
    changes = [
        (projects.move_images, image_ids[:1], 1),
        (projects.remove_images, image_ids[:1]),
        (projects.rename_class, 1, "Tom"),
        (projects.set_positive_class, 0),
        (projects.set_features, "pixels"),
        (projects.save_tab_settings,),
    ]
    for operation, *arguments in changes:
        operation(session, "first", *arguments)
        fingerprints.add(project.compute_fingerprint())
    assert len(fingerprints) == len(changes) + 1


def test_another_tab_trains_the_same_model_without_extracting_features(
    tab, backbone_session, monkeypatch
):
    settings = catlr.Settings(features="pretrained")
    expected = catlr.train(tab.load_project().dataset_cache.dataset, settings).model
    tab.run_page(save_project_features, "first")
    monkeypatch.setattr(type(get_extractor("pretrained")), "extract_features", None)
    model = catlr.train(Tab(tab.store).load_project().dataset_cache.dataset, settings).model
    np.testing.assert_array_equal(model.w, expected.w)

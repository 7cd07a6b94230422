import weakref
from unittest.mock import Mock

import pytest

from catlr import Settings
from catlr.sessions import projects
from catlr.sessions.caches import get_session_cache
from catlr.sessions.state import SessionState
from catlr.sessions.training_job import TrainingJob
from catlr.training.matrices import get_feature_matrices


def start_job(tab, steps):
    dataset = tab.load_project().dataset_cache.dataset
    return TrainingJob(get_feature_matrices(dataset), Settings(steps=steps))


def test_dataset_hash_changes_with_the_labels(tab):
    initial = tab.load_project().dataset_cache.content_hash
    projects.set_positive_class(tab.session, "first", 0)
    assert tab.load_project().dataset_cache.content_hash != initial


def test_cache_is_freed_with_its_session():
    state = SessionState()
    reference = weakref.ref(get_session_cache(state))
    assert reference() is get_session_cache(state)
    del state
    assert reference() is None


def test_job_advances_in_slices_to_the_last_step(tab):
    job = start_job(tab, 1000)
    assert 0 < job.advance(0).steps < 1000
    assert not job.is_done
    assert job.advance(60).steps == 1000
    assert job.is_done


def test_job_that_failed_restarts_on_the_next_request(tab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("catlr.training.run.iterate_gradient_descent", Mock(side_effect=MemoryError))
        job = start_job(tab, 100)
        with pytest.raises(MemoryError):
            job.advance(0)
    assert job.advance(60).steps == 100

import pytest


@pytest.fixture(autouse=True)
def _empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def _restored_tables():
    # Imported here, so that a lost table fails only the tests that need it.
    from helpers.bregman import DIVERGENCES
    from helpers.datasets import DATASETS
    from helpers.learners import LEARNERS
    from helpers.learners.attacks import ATTACKS
    from helpers.solvers import MODELS

    tables = [*MODELS.values(), MODELS, ATTACKS, DATASETS, DIVERGENCES, LEARNERS]
    originals = [dict(table) for table in tables]
    yield
    for table, original in zip(tables, originals, strict=True):
        for name in set(table) - set(original):
            del table[name]
        table.update({name: entry for name, entry in original.items() if table.get(name) != entry})

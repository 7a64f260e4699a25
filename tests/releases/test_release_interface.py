"""Every name, argument, flag and notebook parameter of every release is still there."""

import pytest
from archives import ARCHIVES, commands, frozen, imported, label, parameters
from helpers.paths import NOTEBOOKS
from papermill import inspect_notebook


def check_parameters(function, old, where):
    new = parameters(function)
    by_name = {name: (kind, default) for name, kind, default in new}
    for position, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            assert kind in [each[1] for each in new], f"{where} has lost *{name}"
            continue
        assert name in by_name, f"{where} has lost the argument {name}"
        new_kind, new_default = by_name.pop(name)
        assert new_kind == kind, f"{where}: {name} is passed in another way"
        assert default in (None, new_default), f"{where}: {name} has another default"
        assert kind == "KEYWORD_ONLY" or new[position][0] == name, f"{where}: {name} has moved"
    for name, (kind, default) in by_name.items():
        assert default or kind.startswith("VAR_"), f"{where}: the new argument {name} needs a default"


def check_keys(table, old, where):
    for key, inner in old.items():
        assert key in table, f"{where} has lost {key!r}"
        check_keys(table[key], inner or {}, f"{where}[{key!r}]")


def check(thing, old, where):
    if "parameters" in old:
        check_parameters(thing, old["parameters"], where)
    check_keys(thing, old.get("keys", {}), where)
    for name, member in old.get("members", {}).items():
        is_field = any(name in getattr(base, "__annotations__", {}) for base in thing.__mro__)
        assert is_field or hasattr(thing, name), f"{where} has lost {name}"
        check(getattr(thing, name, None), member, f"{where}.{name}")


def test_there_is_a_release():
    assert ARCHIVES


@pytest.mark.parametrize(("archive", "name", "old"), frozen("names"), ids=label)
def test_a_name_imports_and_takes_its_old_arguments(archive, name, old):
    check(imported(name), old, name)


@pytest.mark.parametrize(("archive", "command", "old"), frozen("commands"), ids=label)
def test_a_command_reads_its_old_flags(archive, command, old):
    new = commands()[command]
    assert {flag: new.get(flag) for flag in old} == old
    assert not [flag for flag in new if flag not in old and new[flag]["required"]]


@pytest.mark.parametrize(("archive", "notebook", "old"), frozen("notebooks"), ids=label)
def test_a_notebook_keeps_its_name_and_parameters(archive, notebook, old):
    assert set(old) <= set(inspect_notebook(NOTEBOOKS / f"{notebook}.ipynb"))

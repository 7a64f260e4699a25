"""The frozen releases, and the ways of reading the project that their tests share with freeze_release.py."""

import inspect
import json
import re
import subprocess
import sys
import zipfile
from importlib.metadata import entry_points
from pathlib import Path

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


def frozen(section):
    """(archive, name, entry) for everything in one section of each release's interface.json."""
    return [
        (archive, *item)
        for archive in ARCHIVES
        for item in json.loads(zipfile.Path(archive, "interface.json").read_bytes())[section].items()
    ]


def label(value):
    """A test's id: the release, and the name within it."""
    return value.stem if isinstance(value, Path) else value if isinstance(value, str) else ""


def unpack(archive):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall()


def imported(name):
    """What `from module import name` gives. A function can hide a module of the same name."""
    module, _, last = name.rpartition(".")
    return getattr(__import__(module, fromlist=[last]), last) if module else __import__(name)


def parameters(function):
    """[name, kind, default] for each parameter. The default is its repr, or None if there is none."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def commands():
    """How each flag and argument of each command is read. The program's own flags are under ""."""
    program = entry_points(group="console_scripts")["regret-dynamics"].load()
    found = {}
    for name, command in {"": program, **program.commands}.items():
        found[name] = {}
        infos = [each.to_info_dict() for each in command.params]
        arguments = [info for info in infos if info["param_type_name"] == "argument"]
        for info in infos:
            for flag in [f"argument {arguments.index(info) + 1}"] if info in arguments else info["opts"]:
                keys = ("nargs", "multiple", "is_flag", "required", "default")
                found[name][flag] = {key: info.get(key) for key in keys}
    return found


def examples(root):
    """The code of each page, and of each exercise's answer, in a checkout or an archive."""
    texts = {
        page.name: page.read_text("utf-8") for page in [root / "README.md", *_files(root / "docs", ".md")]
    }
    for path in _files(root / "notebooks", ".ipynb"):
        cells = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
        answers = [cell for cell in cells if "<summary>Answer</summary>" in cell]
        texts |= {f"{path.stem}-{number}": answer for number, answer in enumerate(answers, 1)}
    block = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return {name: code for name, text in texts.items() if (code := "\n".join(block.findall(text)))}


def _files(folder, suffix):
    return sorted((path for path in folder.iterdir() if path.suffix == suffix), key=str)


def run_program(*arguments, status=0, **values):
    """`regret-dynamics run`, with a -p for each keyword."""
    flags = [str(word) for pair in values.items() for word in ("-p", *pair)]
    command = [Path(sys.executable).with_name("regret-dynamics"), "run", *arguments, *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stderr

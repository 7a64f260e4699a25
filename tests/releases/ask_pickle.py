"""Run in a folder of frozen pickles: `python ask_pickle.py NAME` prints today's answers to NAME.json."""

import json
import pickle
import sys
from pathlib import Path


def ask(thing, questions):
    """The value of each expression in turn, as plain data. `it` is the thing, and `X` the stored points."""
    # Not at the top: a pickle must load with nothing imported.
    import numpy as np
    import pandas as pd

    X = np.load("points.npy")
    names = {"it": thing, "X": X, "frame": pd.DataFrame(X, columns=["a", "b"])}
    return [
        json.loads(json.dumps(eval(each, names), default=lambda array: array.tolist())) for each in questions
    ]


if __name__ == "__main__":
    sys.path.append("")  # for the user's own module
    thing = pickle.loads(Path(f"{sys.argv[1]}.pickle").read_bytes())
    # These read the fields and parameters that have been added since, too.
    repr(thing)
    for field in getattr(thing, "__dataclass_fields__", []):
        getattr(thing, field)
    stored_again = pickle.loads(pickle.dumps(thing))
    questions = [row[0] for row in json.loads(Path(f"{sys.argv[1]}.json").read_bytes())]
    print(json.dumps([ask(each, questions) for each in (thing, stored_again)]))

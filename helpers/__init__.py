"""What the notebooks share. Programs import `regret_dynamics`.

`display` shows and saves results, `parameters` reads settings, and `sweeps` runs the largest experiments.
"""

import regret_dynamics.old_pickles  # noqa: F401

"""What the notebooks share: `display` shows and saves their results, and `parameters` reads their settings.

Programs should import `regret_dynamics`. Its names, and the paths that they once had, still work from here.
"""

from typing import TYPE_CHECKING

from helpers import aliases

if TYPE_CHECKING:
    from regret_dynamics import *  # noqa: F403
else:
    from regret_dynamics import __all__ as __all__
    from regret_dynamics import __dir__ as __dir__

    def __getattr__(name: str) -> object:
        return aliases.find(__name__, name, ["regret_dynamics"])


aliases.install()

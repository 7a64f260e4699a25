"""What the notebooks show and save. The numerical modules import nothing from here."""

from helpers.display.live import live
from helpers.display.report import Report
from helpers.display.style import COLOURS, LABELS, PALETTE, band, use_style

__all__ = ["COLOURS", "LABELS", "PALETTE", "Report", "band", "live", "use_style"]

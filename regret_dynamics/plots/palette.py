"""Okabe and Ito's colour-blind-safe palette, less its yellow."""

PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK = PALETTE

LEARNER_COLOURS = {"ftl": BLUE, "ftrl": ORANGE, "ftpl": GREEN, "hedge": PINK, "incremental": RED}
LEARNER_COLOURS |= {"safe": SKY, "bayes": BLACK}

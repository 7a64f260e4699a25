"""Wrong answers to the homework, each as (a piece of the solution, what a student put in its place)."""

LEADERS = "costs.cumsum(axis=0).argmin(axis=1)"
CUTS = "range(1, len(order))"
CROSSING = "int(f * (2 * far**2 / delta**2 - 1)) + 1"
QUANTILE = "stats.t.ppf(0.975, len(gaps) - 1)"
HARMONIC = "(1 / np.arange(1, horizon)).sum()"
POISSON = "centres.sum(axis=1) - counts @ np.log(centres).T"
FADE = "[weight / 2 for weight in self.weights]"

# These miss a question's main idea, so its visible check must fail them.
MISSES = {
    "regret": [
        (" - costs.cumsum(axis=0).min(axis=1)", ""),
        ("costs.cumsum(axis=0).min(axis=1)", "costs.min(axis=1).cumsum()"),
        ("costs.cumsum(axis=0).min(axis=1)", "costs[:, costs.sum(axis=0).argmin()].cumsum()"),
        ("paid.cumsum() - costs.cumsum(axis=0).min(axis=1)", "paid.sum() - costs.sum(axis=0).min()"),
    ],
    "leader": [
        (f"np.append(0, {LEADERS}[:-1])", "[0] * len(costs)"),
        (f"np.append(0, {LEADERS}[:-1])", LEADERS),
        (LEADERS, "costs.argmin(axis=1)"),
        ("return ", ""),
    ],
    "places": [
        (CUTS, "[len(order) - 1]"),
        (CUTS, "[len(order) // 2]"),
        (CUTS, "[1, len(order) - 1]"),
        (CUTS, "[np.diff(places[order]).argmax() + 1]"),
        (", weights=counts[group]", ""),
    ],
    "switch": [
        (CROSSING, "int(2 * (1 - delta) ** 2 / delta**2 - 1) + 1"),
        ("far**2", "(1 - delta) ** 2"),
        ("int(f * ", "int(1 * "),
        (CROSSING, "f * (2 * far**2 / delta**2 - 1)"),
    ],
    "exponent": [
        ("(last - middle) / (middle - early)", "last / middle"),
        ("(last - middle) / (middle - early)", "(last - early) / (middle - early)"),
        ("np.log(4)", "np.log(2)"),
    ],
    "paired": [
        ("gaps.std(ddof=1)", "np.hypot(ours.std(ddof=1), theirs.std(ddof=1))"),
        (QUANTILE, "1.96"),
        ("ddof=1", ""),
        ("ours - theirs", "theirs - ours"),
    ],
    "constant": [
        (HARMONIC, "np.log(horizon)"),
        ("np.arange(1, horizon)", "np.arange(2, horizon + 1)"),
        ("chances @ ((places - chances @ places) ** 2).sum(axis=1)", "places.var(axis=0).sum()"),
    ],
    "hedge": [
        ("costs.cumsum(axis=0) - costs", "costs.cumsum(axis=0)"),
        ("costs.cumsum(axis=0) - costs", "np.vstack([0 * costs[0], costs[:-1]])"),
        ("-rate", "rate"),
        ("-rate", "-1"),
    ],
    "divergence": [
        ("return phi", "return (steps**2).sum(axis=2)  # "),
        ("gradient(centres)", "gradient(points)[:, None]"),
        ("points[:, None] - centres", "centres - points[:, None]"),
    ],
    "step": [
        (POISSON, "((counts[:, None] - centres) ** 2).sum(axis=2)"),
        (POISSON, "special.kl_div(centres, counts[:, None]).sum(axis=2)"),
        ("counts[labels == j].mean(axis=0)", "np.median(counts[labels == j], axis=0)"),
    ],
    "power": [
        ("rows.min(axis=1)", "np.ones(len(rows))"),
        ("return least", "return least  # "),
        (".mean(axis=1)", ".sum(axis=1)"),
    ],
    "learner": [
        (FADE, "self.weights"),
        (FADE, "[1] * len(self.weights)"),
        ("/ self.weights[j]", "* 0"),
    ],
}

# These have the idea, and slip on a case that only the hidden tests try.
SLIPS = {
    "regret": [
        ("costs.cumsum(axis=0)", "costs[:, :2].cumsum(axis=0)"),
        ("costs.cumsum(axis=0).min(axis=1)", "np.minimum(paid.cumsum(), costs.cumsum(axis=0).min(axis=1))"),
    ],
    "leader": [
        (LEADERS, "(costs.shape[1] - 1 - costs[:, ::-1].cumsum(axis=0).argmin(axis=1))"),
        (LEADERS, "(costs[:, 1].cumsum() < costs[:, 0].cumsum())"),
    ],
    "places": [
        ("np.argsort(places)", "np.arange(len(places))"),
        ("order = np.argsort(places)", "places, order = np.sort(places), np.arange(len(places))"),
    ],
    "switch": [
        (CROSSING, "np.ceil(f * (2 * far**2 / delta**2 - 1))"),
        ("far**2 / delta**2", "float(far) ** 2 / float(delta) ** 2"),
    ],
    "exponent": [
        ("// part - 1]", "// part - 2]"),
        ("(regret[", "(np.abs(regret)["),
    ],
    "paired": [
        (QUANTILE, "4.303"),
        ("ours - theirs", "np.abs(ours - theirs)"),
    ],
    "constant": [
        (".sum(axis=1)", ".mean(axis=1)"),
        (HARMONIC, "(1 + (1 / np.arange(2, horizon)).sum())"),
    ],
    "hedge": [
        ("(earlier - earlier.min(axis=1, keepdims=True))", "earlier"),
        ("earlier.min(axis=1, keepdims=True)", "earlier.min()"),
    ],
    "divergence": [
        ("(gradient(centres) * steps).sum(axis=2)", "(gradient(centres) * steps).mean(axis=2)"),
        ("(gradient(centres) * steps).sum(axis=2)", "gradient(centres).sum(axis=1) * steps.sum(axis=2)"),
    ],
    "step": [
        ("else c for", "else 0 * c for"),
        (POISSON, "(counts[:, None] * np.log(counts[:, None] / centres) + centres).sum(axis=2)"),
    ],
    "power": [
        ("rows.min(axis=1)", "rows.max(axis=1)"),
        ("rows.min(axis=1)", "np.full(len(rows), rows.min())"),
    ],
    "learner": [
        ("((self.play() - point) ** 2)", "np.abs(self.play() - point)"),
        ("((self.play() - point) ** 2).sum(axis=1)", "(np.abs(self.play() - point) ** 2)[:, 0]"),
    ],
}

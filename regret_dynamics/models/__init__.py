"""What a learner plays and what it pays for a point: the models, and one `Family` for each loss."""

from regret_dynamics.models.centres import BregmanCentres, BregmanFamily, CentreFamily, Centres, KMeansFamily
from regret_dynamics.models.divergences import DIVERGENCES, Divergence, as_divergence, divergences_for
from regret_dynamics.models.family import Family, Model
from regret_dynamics.models.mixture import Mixture, MixtureFamily

__all__ = [
    "DIVERGENCES",
    "BregmanCentres",
    "BregmanFamily",
    "CentreFamily",
    "Centres",
    "Divergence",
    "Family",
    "KMeansFamily",
    "Mixture",
    "MixtureFamily",
    "Model",
    "as_divergence",
    "divergences_for",
]

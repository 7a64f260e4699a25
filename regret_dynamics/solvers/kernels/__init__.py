"""The inner loops that solvers and learners share: Hartigan's moves, EM and seeding."""

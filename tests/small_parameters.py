"""The smallest parameters at which each notebook still runs through all its code."""

SMALL = {
    "00_overview": {},
    "01_background": {"horizon": 40, "orders": 2},
    # Two whole periods, of 323 rounds each, are needed to measure one.
    "02_kmeans_counterexample": {"horizon": 1000, "long_horizon": 1000},
    "03_gmm_counterexample": {"horizon": 200, "repeats": 1},
    # The published curves are compared only on streams of over 100 rounds.
    "04_natural_datasets": {
        "datasets": "wellsep3,mnist",
        "horizon": 26,
        "stretch": 2,
        "orders": 2,
        "check_horizon": 16,
    },
    "05_mnist_gmm": {"horizon": 24, "stretch": 2, "orders": 2, "check_horizon": 16},
    "06_bregman_power_kmeans": {"trials": 2, "shapes": "1,20", "sizes": "20,40", "repeats": 2, "starts": 2},
    "07_beyond_ftl": {
        "counter_horizon": 50,
        "attack_horizon": 50,
        "draws": 2,
        "datasets": "wellsep3,iris",
        "horizon": 20,
        "orders": 2,
        "bridge_horizon": 10,
        "bridge_orders": 2,
    },
    # A growth verdict needs 2 orders of 16(k + 1) rows.
    "08_your_data": {"orders": 2, "order_length": 64},
    "09_laws_of_regret": {"horizon": 100, "orders": 2, "sample_size": 1000, "components": "1,2"},
    "10_comparing_learners": {
        "streams": "iris,drifting",
        "horizon": 20,
        "orders": 2,
        "long_horizon": 100,
        "real_horizon": 100,
    },
    "11_clustering_counts": {"starts": 1, "data_sets": 1, "genes": 150},
    "12_beyond_one_mixture": {"trap_horizon": 40, "horizon": 20, "orders": 2},
}

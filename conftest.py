def pytest_collectstart(collector):
    # Whether a cell shows a progress bar depends on the machine's speed, so nbval must not compare it.
    if collector.path.suffix == ".ipynb" and hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)

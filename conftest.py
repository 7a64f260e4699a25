pytest_plugins = ["notebook_guards"]

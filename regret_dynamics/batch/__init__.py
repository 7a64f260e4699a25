"""The `regret-dynamics` program: papermill, with checked parameters and results that survive interruption.

cli -> plan (notebooks, parameters) -> study -> execute (here or on a cluster) -> results
"""

"""`AutoClustering`, which estimator.py puts together. Notebook 11 explains the method.

preparation.py samples the rows and sets some aside, and units.py makes the columns comparable. kinds.py fits
one candidate, with the EM of mixtures.py. search.py tries many and picks one, and joining.py merges those of
its clusters that are not apart. description.py gives the words.
"""

"""Reading a file of the reader's own into points (notebook 08).

cells.py turns a file into cells. layout.py finds the header and the data among them. values.py turns cells
into numbers. choice.py says which columns are features. faults.py stops at what is wrong or in doubt.
read.py puts these together, with the options as options.py reads them.
"""

from regret_dynamics.streams.tables.read import Table, read_table

__all__ = ["Table", "read_table"]

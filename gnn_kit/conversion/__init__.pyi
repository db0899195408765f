from .networkx_graphs import read_networkx as read_networkx
from .networkx_graphs import write_networkx as write_networkx
from .pyg import read_pyg as read_pyg
from .pyg import write_pyg as write_pyg
from .tables import read_tables as read_tables

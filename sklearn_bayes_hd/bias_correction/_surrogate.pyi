from ._label_factor import LabelFactor
from ._mixture_factor import SurrogateTables

class Surrogate:
    def __init__(self, exact: LabelFactor, tables: SurrogateTables) -> None: ...

from ._exact import LabelFactor
from ._tables import SurrogateTables

class Surrogate:
    def __init__(self, exact: LabelFactor, tables: SurrogateTables) -> None: ...

"""Running a benchmark under the first release, in the same run as the present code.

``make bench-release`` builds that release and sets BAYES_HD_RELEASE to its folder.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]


def has_release():
    return "BAYES_HD_RELEASE" in os.environ


def in_release(function, *args):
    """Return ``function(*args)``, from a process that imports the released package.

    The function's module must import there, so it cannot name newer parts at its top.
    """
    if not has_release():
        sys.exit("Set BAYES_HD_RELEASE to a built copy of the release.")
    module = sys.modules[function.__module__].__spec__.name
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "call.pickle")
        exchange.write_bytes(pickle.dumps((module, function.__name__, args)))
        subprocess.run([sys.executable, "-P", __file__, exchange], check=True)
        return pickle.loads(exchange.read_bytes())


def _answer(exchange):
    release = Path(os.environ["BAYES_HD_RELEASE"]).resolve()
    sys.path.insert(0, str(release))
    if release not in Path(import_module("sklearn_bayes_hd").__file__).parents:
        sys.exit(f"{release} holds no sklearn_bayes_hd.")
    sys.path[0] = str(ROOT)
    module, name, args = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(getattr(import_module(module), name)(*args)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))

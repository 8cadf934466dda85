"""Every Python process in a run loads this, so even Python 2 must be able to parse it.

It waits for unittest, and makes way for the module that it hides.
"""
import sys

if False:
    from typing import Any  # noqa: F401


class UnittestFinder:
    """Finds nothing itself. unittest.case is imported just after unittest.result has been."""

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        result = sys.modules.get("unittest.result") if name == "unittest.case" else None
        if result is not None and adapter_folder in sys.path:
            # A new list, because the import in hand is going through the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            __import__("leakwatch_unittest").install(result)


def import_hidden():
    # type: () -> None
    own = sys.modules.pop(__name__)
    place = sys.path.index(adapter_folder)
    del sys.path[place]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.path.insert(place, adapter_folder)
        sys.modules.setdefault(__name__, own)


adapter_folder = __file__.rpartition("/")[0]
if sys.version_info >= (3, 6) and adapter_folder in sys.path:
    sys.meta_path.insert(0, UnittestFinder())
    import_hidden()

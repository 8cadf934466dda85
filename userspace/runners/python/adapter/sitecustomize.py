"""Every Python process in a run loads this, so even Python 2 must be able to parse it.

It waits for unittest and pytest, and makes way for the module that it hides.
"""
import sys

if False:
    from typing import Any  # noqa: F401


class ImportWatcher:
    """Finds nothing itself. It calls `install` with one module as another, which follows it, is imported."""

    def __init__(self, module, follower, install):
        # type: (str, str, Any) -> None
        self.module, self.follower, self.install = module, follower, install

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        module = sys.modules.get(self.module) if name == self.follower else None
        if module is not None and adapter_folder in sys.path:
            # A new list, because the import in hand is going through the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            self.install(module)


def install_for_unittest(result_module):
    # type: (Any) -> None
    __import__("leakwatch_unittest").install(result_module)


def install_for_pytest(config_module):
    # type: (Any) -> None
    """pytest finds the plugin by its dist-info, unless it was told to load no plugins by itself."""
    manager_class = getattr(config_module, "PytestPluginManager", None)
    consider_env = getattr(manager_class, "consider_env", None)

    def consider_ours_too(manager):
        # type: (Any) -> Any
        __tracebackhide__ = True
        is_decided = manager.has_plugin("leakwatch") or manager.is_blocked("leakwatch")
        if not is_decided and adapter_folder in sys.path:
            manager.register(__import__("leakwatch_pytest"), "leakwatch")
        return consider_env(manager)  # type: ignore[misc]

    if consider_env:
        setattr(manager_class, "consider_env", consider_ours_too)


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
    sys.meta_path.insert(0, ImportWatcher("unittest.result", "unittest.case", install_for_unittest))
    sys.meta_path.insert(0, ImportWatcher("_pytest.config", "_pytest.debugging", install_for_pytest))
    import_hidden()

import pytest

pytest.register_assert_rewrite("core_checks")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a test that is marked `matrix`, every case but the first is long."""
    seen = set()
    for item in items:
        if item.get_closest_marker("matrix"):
            if item.function in seen:
                item.add_marker(pytest.mark.long)
            seen.add(item.function)

"""A suite that passes, and leaks in three ways. test_checkout only looks greedy."""
import sqlite3
import threading

import pytest

THUMBNAILS = {}
CONNECTIONS = []


def render_thumbnail(name):
    return THUMBNAILS.setdefault(name, name.encode() * (8 << 20))


def open_orders(folder):
    CONNECTIONS.append(sqlite3.connect(folder / "orders.db"))
    return CONNECTIONS[-1]


@pytest.mark.parametrize("name", ["shoe", "sock", "coat", "belt"])
def test_thumbnail(name):
    assert render_thumbnail(name)


@pytest.mark.parametrize("quantity", range(1, 6))
def test_order(tmp_path, quantity):
    assert open_orders(tmp_path).execute("select ?", [quantity]).fetchone() == (quantity,)


@pytest.mark.parametrize("topic", ["stock", "price", "post"])
def test_subscribe(topic):
    listener = threading.Thread(target=threading.Event().wait, name=topic, daemon=True)
    listener.start()
    assert listener.is_alive()


def test_checkout():
    receipt = b"x" * (200 << 20)
    assert receipt.endswith(b"x")

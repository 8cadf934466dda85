"""Carries markers to a watcher in basic mode, which has no probes to hear them. See docs/basic-mode.md.

One connection serves every thread. It needs no lock, which a finaliser or a signal handler could ask
for twice: each marker is sent whole, and any answer is as good as another.
"""
import _thread
from _socket import AF_UNIX, MSG_NOSIGNAL, SOCK_STREAM, socket, timeout
from posix import fstat, getpid
from typing import Callable, Optional

PATIENCE_SECONDS = 10

thread_id: Callable[[], int] = getattr(_thread, "get_native_id", lambda: 0)  # from Python 3.8


class Connection(socket):
    def __init__(self) -> None:
        super().__init__(AF_UNIX, SOCK_STREAM)
        self.pid, self.inode = getpid(), fstat(self.fileno()).st_ino
        self.settimeout(PATIENCE_SECONDS)

    def __del__(self) -> None:
        """It lasts as long as its process, and must raise no ResourceWarning."""

    def is_open(self) -> bool:
        """The suite may have closed its number, and opened something else under it."""
        try:
            return fstat(self.fileno()).st_ino == self.inode
        except OSError:
            return False


def is_from_signal_handler(error: OSError) -> bool:
    """A suite's time limit may raise TimeoutError in the middle of a marker."""
    place = error.__traceback__
    while place is not None and place.tb_next is not None:
        place = place.tb_next
    return place is not None and place.tb_frame.f_globals is not globals()


class Watcher:
    def __init__(self, address: bytes) -> None:
        self.address = address
        self.connection: Optional[Connection] = None

    def connected(self) -> Connection:
        connection = self.connection
        if connection is None or connection.pid != getpid() or not connection.is_open():
            self.disconnect()
            connection = self.connection = Connection()
            connection.connect(self.address)
        return connection

    def descriptor(self) -> int:
        connection = self.connection
        return connection.fileno() if connection else -1

    def disconnect(self) -> None:
        connection, self.connection = self.connection, None
        if connection is not None and connection.is_open():
            connection.close()

    def send(self, path: bytes) -> None:
        """Returns when the watcher has looked at this process."""
        is_answered = False
        try:
            if self.address:
                connection = self.connected()
                connection.sendall(b"%d %d %s\0" % (thread_id(), connection.fileno(), path), MSG_NOSIGNAL)
                is_answered = bool(connection.recv(1))
        except OSError as error:
            if is_from_signal_handler(error):
                raise
            if isinstance(error, timeout):
                self.address = b""
        finally:
            # An answer that is still to come must not pass for the next.
            if not is_answered:
                self.disconnect()

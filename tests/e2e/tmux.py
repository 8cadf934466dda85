"""A terminal to type in and read from, on a tmux server of its own."""
import shlex

from harness import wait_until


class Tmux:
    """Runs a command in a shell that outlives it, and that then shows its status and the terminal's modes."""

    def __init__(self, project, *command, columns=80, rows=24, **variables):
        self._project = project
        self._socket = project.base / f"tmux-{id(self)}"
        words = ["env", "LC_ALL=C.UTF-8", *(f"{name}={value}" for name, value in variables.items()), *command]
        script = f"""trap : INT; before=$(stty -g); echo shell; {shlex.join(map(str, words))}
                     echo "status $?"; [ "$before" = "$(stty -g)" ] && echo modes restored; exec cat"""
        self._call("new-session", "-d", "-x", columns, "-y", rows, "sh", "-c", script)
        self._call("set", "status", "off")
        self.resize(columns, rows)

    def _call(self, *words):
        done = self._project.call("tmux", "-u", "-f", "/dev/null", "-S", self._socket, *words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def screen(self, with_escapes=False):
        return self._call("capture-pane", "-p", *(["-e"] if with_escapes else []))

    def wait_for(self, *texts, without=()):
        """Returns the first screen that has all of `texts` and none of `without`."""
        def matching():
            screen = self.screen()
            shown = {text for text in (*texts, *without) if text in screen}
            return shown == set(texts) and screen
        try:
            return wait_until(matching)
        except AssertionError:
            raise AssertionError(f"waited for {texts} without {without}, and saw:\n{self.screen()}") from None

    def press(self, *keys):
        self._call("send-keys", *keys)

    def resize(self, columns, rows):
        self._call("resize-window", "-x", columns, "-y", rows)

    def variable(self, name):
        return self._call("display-message", "-p", f"#{{{name}}}").strip()

    def program_pid(self):
        return int(self._project.call("pgrep", "-P", self.variable("pane_pid")).stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._call("kill-server")

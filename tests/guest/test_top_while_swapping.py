"""The live view on a host that is deep in swap."""

import subprocess

import pytest

from qemu import HERE, LEAKWATCH

TMUX = "LC_ALL=C.UTF-8 tmux -u -f /dev/null -S /run/top"


@pytest.mark.long
def test_top_answers_keys_and_stops_the_run_while_the_host_swaps(boot):
    guest = boot(ram_mb=512, swap_mb=2048)
    subprocess.run(["cc", "-O1", HERE / "actor.c", "-o", guest.out / "actor"], check=True)
    guest.start(f"{LEAKWATCH} agent")
    guest.run(f"""until [ -S /run/leakwatch/agent.sock ]; do sleep 0.2; done
                  {TMUX} new-session -d -x 80 -y 24 {LEAKWATCH} top""")

    def screen_after(keys, pattern):
        return guest.run(f"""{TMUX} send-keys {keys}
                             until {TMUX} capture-pane -p | grep -Eq '{pattern}'; do sleep 0.2; done
                             {TMUX} capture-pane -p""", timeout=120).stdout

    screen_after("", "Waiting for a test run")
    run = guest.start(f"{LEAKWATCH} run -- ./actor begin test_hog grow 15 1800 sleep 600")
    swapping = screen_after("", r"Swap\[\|+ +[1-9][0-9]{2}M")
    print(swapping)
    assert "is swapping" in swapping and "└ test_hog" in swapping
    print(screen_after("Down Enter", "Memory added"))
    screen_after("x", "Stop run")
    screen_after("y", "The run has ended")
    assert run.wait(check=False).returncode == 124

    past = screen_after("i", "HISTORY")
    print(past)
    assert "Incident" in past and "└ test_hog" in past

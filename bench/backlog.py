"""What a courier costs with thousands of alerts, each from a session of its own."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from desk import Desk

IDLE_SECONDS = 20
SMALL, LARGE = 1_000, 10_000
# Nothing listens on this port.
DEAD_SERVER = "http://127.0.0.1:9"


def busy_seconds(pid: int) -> float:
    stats = Path(f"/proc/{pid}").glob("task/*/schedstat")
    return sum(int(stat.read_text().split()[0]) for stat in stats) / 1e9


def idle_shares(pids: Sequence[int]) -> list[float]:
    """The share of a core that each process uses."""
    before = [busy_seconds(pid) for pid in pids]
    time.sleep(IDLE_SECONDS)
    return [(busy_seconds(pid) - start) / IDLE_SECONDS for pid, start in zip(pids, before, strict=True)]


def start_with_backlog(desk: Desk, url: str, count: int) -> subprocess.Popen[bytes]:
    """Starts a courier on copies of one real job and its session. A `webhook` never folds its backlog."""
    webhook = f"[channels.webhook]\nurl = '{url}/hook'\n[[route]]\non = 'Stop'\nto = 'webhook'"
    desk.write(".config/hookhail/config.toml", f"grace = '0s'\n{webhook}")
    desk.run([desk.binary, "mute"])
    desk.hook(desk.event("Stop-plain", "idle"))
    time.sleep(1)
    (path,) = desk.pending()
    (session_path,) = desk.state.glob("v2/sessions/*")
    job, session = json.loads(path.read_text()), session_path.read_text()
    desk.cool_down()
    desk.run([desk.binary, "unmute"])
    (delivery,) = job["value"]["deliveries"]
    delivery |= {"hold": None, "kept_by": None}
    context, session_id, time_part = (
        path.name.split(".")[0],
        job["value"]["session_id"],
        job["value"]["id"][:11],
    )
    for number in range(count):
        copy_id = f"{session_id[:-6]}{number:06x}"
        key, alert_id = copy_id.replace("-", ""), f"{time_part}-{number:06x}"
        job["value"] |= {"id": alert_id, "session_id": copy_id}
        path.with_name(f"{context}.{alert_id}.{key}.json").write_text(json.dumps(job))
        session_path.with_name(f"{key}.jsonl").write_text(session)
    return subprocess.Popen([desk.binary, "courier", desk.state, context], env=desk.env)


def drain_milliseconds(desk: Desk, url: str, count: int) -> float:
    """The courier's CPU time for each delivery."""
    courier = start_with_backlog(desk, url, count)
    usage = os.wait4(courier.pid, 0)[2]
    history = (desk.state / "history.jsonl").read_text()
    if history.count('"delivered"') != count:
        raise RuntimeError("not everything was delivered")
    return (usage.ru_utime + usage.ru_stime) * 1000 / count


def backlog_rows(builds: Sequence[Callable[[], Desk]], url: str) -> list[list[str]]:
    rows = []
    for count in (SMALL, LARGE):
        cells = [f"{drain_milliseconds(new_desk(), url, count):.2f} ms" for new_desk in builds]
        rows.append([f"CPU for each delivery, draining {count:,}", *cells])
    couriers = [start_with_backlog(new_desk(), DEAD_SERVER, LARGE) for new_desk in builds]
    time.sleep(5)
    shares = idle_shares([courier.pid for courier in couriers])
    rows.append([f"Share of a core, holding {LARGE:,} for a dead server", *(f"{one:.2%}" for one in shares)])
    return rows

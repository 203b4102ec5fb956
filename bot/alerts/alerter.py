"""Sending alerts in the background, with retries and a daily cap."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bot.alerts.apprise_service import AppriseService
from bot.alerts.pushbullet_service import PushbulletService
from bot.alerts.secrets import Secrets
from bot.alerts.service import DeliveryError, Service

# With a picture for a third of them, 16 pushes a day: 496 a month, of the 500 on Pushbullet's free plan.
DAILY_CAP = 12
DAY_SECONDS = 24 * 3600
RETRY_SECONDS = (1.0, 4.0, 15.0, 60.0, 240.0)
MAX_TITLE, MAX_BODY = 200, 1000  # characters

_ORDER_SECONDS = 1.0  # how long a text waits for the one before it
_LATE_SECONDS = 10.0
_TEST_SECONDS = 30.0


@dataclass(frozen=True)
class Alert:
    title: str
    body: str
    picture: bytes | None = field(default=None, repr=False)  # PNG
    final: bool = False  # a run's last word, which the daily cap does not hold back


class Alerter:
    """`notify` gets one line for each failure. It is called from other threads."""

    def __init__(self, secrets: Secrets, notify: Callable[[str], None], daily_cap: int = DAILY_CAP) -> None:
        self._services = _make_services(secrets)
        self._notify = notify
        self._daily_cap = daily_cap
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._threads: list[threading.Thread] = []
        self._last_text: dict[str, threading.Event] = {}
        self._day_ends = 0.0
        self._alerts_today = 0
        self._pictures_today = 0

    @property
    def services(self) -> list[str]:
        """Names that are safe to print. With none, alerts are off."""
        return list(self._services)

    def send(self, alert: Alert) -> None:
        """Returns at once. Each service gets the alert in a thread of its own, so none can hold up another."""
        if not self._services:
            return
        with self._lock:
            if time.time() >= self._day_ends:
                self._day_ends, self._alerts_today, self._pictures_today = time.time() + DAY_SECONDS, 0, 0
            if self._alerts_today >= self._daily_cap and not alert.final:
                return
            self._alerts_today += 1
            self._pictures_today += bool(alert.picture)
            body, warning = alert.body[:MAX_BODY], None
            if self._alerts_today == self._daily_cap and not alert.final:
                until = time.strftime("%a %H:%M", time.localtime(self._day_ends))
                warning = f"The daily cap of {self._daily_cap} alerts is reached: no more until {until}."
                body = f"{body}\n\n{warning}"
            for name, service in self._services.items():
                allowed = math.ceil(service.picture_share * max(self._daily_cap, self._alerts_today))
                picture = alert.picture if self._pictures_today <= allowed else None
                self._start(name, Alert(alert.title[:MAX_TITLE], body, picture))
        if warning:
            self._say(warning)

    def close(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for what is under way. Retries are hurried."""
        self._closing.set()
        with self._lock:
            threads = list(self._threads)
        if unfinished := sorted({thread.name for thread in _join(threads, timeout)}):
            self._say(f"An alert or its picture may not have reached {', '.join(unfinished)}: time ran out.")

    def test(self) -> dict[str, str | None]:
        """Send one text to each service, once, and return what went wrong with each."""
        results: dict[str, str | None] = dict.fromkeys(self._services, "no answer")

        def try_service(name: str) -> None:
            error = _attempt(lambda: self._services[name].send_text("screenbot test", "Alerts reach this device."))
            results[name] = str(error) if error else None

        _join([_spawn(name, try_service, name) for name in self._services], _TEST_SECONDS)
        return dict(results)

    def _start(self, name: str, alert: Alert) -> None:
        before, sent = self._last_text.get(name), threading.Event()
        self._last_text[name] = sent
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(_spawn(name, self._deliver, name, alert, before, sent))

    def _deliver(self, name: str, alert: Alert, before: threading.Event | None, sent: threading.Event) -> None:
        service, raised = self._services[name], time.time()

        def send_text() -> None:
            # A late alert can arrive after the news that all is well again.
            note = time.strftime("\n\nDelayed: this is from %H:%M:%S.", time.localtime(raised))
            service.send_text(alert.title, alert.body + (note if time.time() - raised > _LATE_SECONDS else ""))

        if before:
            before.wait(_ORDER_SECONDS)
        arrived = self._persist(f"An alert to {name}", send_text)
        sent.set()
        if arrived and (picture := alert.picture):
            self._persist(f"A picture to {name}", lambda: service.send_picture(alert.title, picture))

    def _persist(self, what: str, send: Callable[[], None]) -> bool:
        for tries, pause in enumerate((*RETRY_SECONDS, None)):
            if not (error := _attempt(send)):
                return True
            if pause is None or not error.retry:
                break
            if not tries:
                self._say(f"{what} failed: {error}. Trying again.")
            if self._closing.wait(pause):
                time.sleep(min(pause, 0.5))
        self._say(f"{what} was not sent: {error}.")
        return False

    def _say(self, line: str) -> None:
        with suppress(OSError, ValueError):  # a dying process may have lost its terminal; the alert still matters
            self._notify(line)


def _make_services(secrets: Secrets) -> dict[str, Service]:
    services: list[Service] = [PushbulletService(secrets)] if secrets.pushbullet_token else []
    services += [AppriseService(url, position) for position, url in enumerate(secrets.notify_urls, 1)]
    seen: Counter[str] = Counter()
    named = {}
    for service in services:
        seen[service.name] += 1
        named[service.name if seen[service.name] == 1 else f"{service.name} {seen[service.name]}"] = service
    return named


def _attempt(send: Callable[[], None]) -> DeliveryError | None:
    try:
        send()
    except DeliveryError as error:
        return error
    except Exception as error:  # its text and traceback could hold a token
        return DeliveryError(f"an unexpected {type(error).__name__}")
    return None


def _spawn(name: str, target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


def _join(threads: list[threading.Thread], timeout: float) -> list[threading.Thread]:
    """Returns those still running."""
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return [thread for thread in threads if thread.is_alive()]

"""Score uploaded tables in the background, one at a time."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from fastapi import HTTPException

from senselens.errors import SenselensError
from senselens.progress import OnStep, listening
from senselens.web.bodies import Order
from senselens.web.explorer import Explorer
from senselens.web.notices import with_controls
from senselens.web.outcome import Outcome, work_out
from senselens.web.shelf import Shelf
from senselens.web.uploads import Upload

MAX_UNFINISHED = 4
_GIVE_WAY_SECONDS = 0.5


@dataclass
class Job:
    """`done` and `total` count the steps of a `stage`. It ends with an `outcome` or an `error`."""

    started: bool = False
    stage: str = ""
    done: int = 0
    total: int = 0
    outcome: Outcome | None = None
    error: str | None = None


@dataclass
class Jobs:
    """A job stops when it leaves the shelf."""

    explorer: Explorer
    shelf: Shelf[Job] = field(default_factory=lambda: Shelf("run"))
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _room: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_UNFINISHED))

    def start(self, upload: Upload, order: Order) -> str:
        """The new job's key."""
        self.explorer.scales(order.scales)  # a wrong name is refused before it waits its turn
        if not self._room.acquire(blocking=False):
            raise HTTPException(429, "Too many tables are waiting; try again when one is done.")
        job = Job()
        key = self.shelf.put(job)
        self._thread.submit(self._run, job, upload, order, self._pause(key, job))
        return key

    def _run(self, job: Job, upload: Upload, order: Order, pause: OnStep) -> None:
        try:
            pause("", 0, 0)
            job.started = True
            with listening(pause):
                job.outcome = work_out(self.explorer, upload, order)
        except SenselensError as error:
            job.error = with_controls(str(error))
        except Exception:
            logging.getLogger(__name__).exception("A table could not be scored.")
            job.error = "The server failed; its terminal says why."
        finally:
            self._room.release()

    def _pause(self, key: str, job: Job) -> OnStep:
        """What follows each batch of the model: it tells progress, and lets clicks through."""

        def pause(stage: str, done: int, total: int) -> None:
            if key not in self.shelf:
                raise SenselensError("The run was stopped.")
            job.stage, job.done, job.total = stage, done, total
            self.explorer.clicks.wait_until_idle(_GIVE_WAY_SECONDS)

        return pause

"""One process that uses the library, as a host would. It may be signalled or killed."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass, field

import jobtrail
from jobtrail import Checkpoint, Connection, Lines, Notice, Outcome, SettingsError
from jobtrail.api.delayed import clean_up_if_host_stays
from tests.simulation.cluster.store import uid_of

_FROZEN_FOR = 12
KILL_DELAY, _HOST_STOPS_AFTER = 12, 9


class _ReaderFailed(Exception):
    pass


@dataclass(eq=False)
class Process:
    number: int
    invocation: object
    order: object  # None if it only waits
    target: object
    options: dict
    checkpoint: Checkpoint
    earlier: "Process | None"  # the one whose checkpoint it took over
    began_at: float
    everyone: list = field(repr=False)  # they share one event loop, and so freeze together
    # What it did, and what became of it:
    updates: list = field(default_factory=list)  # (time, update)
    delivered: list = field(default_factory=list)  # the lines that reached their destination
    created: list = field(default_factory=list)  # workloads
    heard: list = field(default_factory=list)  # the bytes of every answer but logs
    denied: set = field(default_factory=set)  # (verb, resource)
    requests: int = 0
    outcome: Outcome | None = None
    error: Exception | None = None
    killed: bool = False
    signalled_at: float | None = None
    held_back_at: float | None = None  # when it ended its wait with no clean-up, because of its host
    ended_at: float | None = None
    saved: str = ""  # its last checkpoint
    held_up_for: float = 0.0  # by its reader, or by being frozen
    frozen_for: float = 0.0
    longest_silence: float = 0.0
    output_error: str | None = None
    _steps: int = 0
    _batches: int = 0
    _writing: bool = False
    _cancel: asyncio.Event = field(default_factory=asyncio.Event)
    _task: asyncio.Task | None = None

    @property
    def chain(self):
        """The processes that made up one wait, up to this one."""
        return [*(self.earlier.chain if self.earlier else ()), self]

    @property
    def answers_for(self):
        """What its chain created, but for what came after the last save of one that ended in mid-write."""
        return [
            workload
            for each in self.chain
            for workload in each.created
            if each is self or not each._writing or f'"{uid_of(workload)}"' in each.saved
        ]

    @property
    def outcomes(self):
        """One for each workload."""
        return list(self.outcome.workloads or [self.outcome]) if self.outcome else []

    @property
    def notices(self):
        return [update for _, update in self.updates if isinstance(update, Notice)]

    @property
    def tidies(self):
        """Only `follow` can be told not to."""
        return self.invocation.tidy or self.invocation.in_parts or self.invocation.how == "give-up"

    @property
    def cleans_up(self):
        return self.tidies and not (self.held_back_at is not None and self.invocation.host == "stops")

    async def run(self):
        self._task = asyncio.ensure_future(
            self._give_up() if self.invocation.how == "give-up" else self._follow()
        )
        await asyncio.wait([self._task])
        if not self._task.cancelled() and not self.killed:
            with suppress(_ReaderFailed):
                try:
                    self._task.result()
                except SettingsError as error:
                    self.error = error
            self._save()
        self.ended_at = _now()

    def kill(self):
        self.killed = True
        self._save()
        self._task.cancel()

    def on_request(self):
        self._steps += 1
        if (interruption := self.invocation.interruption) and self._steps == interruption.step:
            asyncio.get_running_loop().call_later(interruption.delay, self._interrupt, interruption.turns)

    def _interrupt(self, turns):
        loop, what = asyncio.get_running_loop(), self.invocation.interruption.what
        if self._task.done() or self.outcome:
            return
        if turns:
            loop.call_soon(self._interrupt, turns - 1)
        elif what == "signal":
            self.signalled_at = _now()
            self._cancel.set()
        elif what == "kill":
            self.kill()
        else:
            for each in self.everyone:
                each.held_up_for += _FROZEN_FOR * (each.ended_at is None)
                each.frozen_for += _FROZEN_FOR * (each.ended_at is None)
            loop.freeze(_FROZEN_FOR)

    def _save(self):
        """A host saves between two updates, and never while it is still writing one."""
        if not self._writing:
            self.saved = self.checkpoint.dumps()

    @property
    def _settings(self):
        connection = Connection(server=f"https://process-{self.number}", token="t", verify_tls=False)
        return {"connection": connection, **self.options}

    async def _give_up(self):
        self.signalled_at = _now()
        self.outcome = await jobtrail.give_up(self.checkpoint, **self._settings)

    async def _follow(self):
        settings = self._settings | {"cancel": self._cancel, "output_error": lambda: self.output_error}
        if not self.invocation.in_parts:
            self.outcome = await self._read(
                jobtrail.follow(self.target, checkpoint=self.checkpoint, tidy=self._may_clean_up, **settings)
            )
            if self.held_back_at is not None and (later := await self._clean_up_later()):
                self.outcome = later
                self.updates.append((_now(), later))
            return
        last = await self._read(jobtrail.start(self.target, self.checkpoint, **settings))
        if not isinstance(last, Outcome):
            if self.invocation.defers:
                self.checkpoint = Checkpoint.loads(self.checkpoint.dumps())
            gives_up = self.invocation.as_trigger
            observed = await self._read(jobtrail.observe(self.checkpoint, gives_up=gives_up, **settings))
            self.updates.pop()
            if gives_up and all(
                each.status in ("stuck", "timed-out") for each in observed.workloads or [observed]
            ):
                observed = await self._read(jobtrail.observe(self.checkpoint, **settings))
                self.updates.pop()
            last = await jobtrail.clean_up(self.checkpoint, observed, on_update=self._take, **self._settings)
            self.updates.append((_now(), last))
        self.outcome = last

    def _take(self, update):
        if not isinstance(update, Outcome):
            self.updates.append((_now(), update))
        if isinstance(update, Lines):
            self.delivered += (line.decode() for line in update.lines)

    def _may_clean_up(self):
        if self.invocation.host and self._cancel.is_set() and self.held_back_at is None:
            self.held_back_at = _now()
        return self.held_back_at is None and self.tidies

    async def _clean_up_later(self):
        def has_gone():
            return self.invocation.host == "stops" and _now() > self.signalled_at + _HOST_STOPS_AFTER

        return await clean_up_if_host_stays(
            self.checkpoint, self.outcome, has_gone, KILL_DELAY, self._settings
        )

    async def _read(self, updates):
        """Returns the last update."""
        async with aclosing(updates):
            heard_at = _now()
            self._save()
            async for update in updates:
                self.updates.append((_now(), update))
                if isinstance(update, Lines | Notice | Outcome):
                    self.longest_silence = max(self.longest_silence, _now() - heard_at)
                    if isinstance(update, Lines):
                        self._writing = True
                        await self._write(update)
                        self._writing = False
                    heard_at = _now()
                if self.invocation.reader.what != "keeps-up":  # any other is never caught writing
                    self._save()
        return update

    async def _write(self, lines):
        reader, batch = self.invocation.reader, self._batches
        self._batches += 1
        if batch >= reader.from_batch and reader.what == "raises":
            self.held_up_for += 1
            await asyncio.sleep(1)
            raise _ReaderFailed
        if batch >= reader.from_batch and reader.what == "cannot-write":
            self.output_error = "No space left on device"
            return
        stalls = reader.what == "stalls" and batch == reader.from_batch
        if pause := reader.seconds if stalls else 1 if reader.what == "slow" else 0:
            self.held_up_for += pause
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._cancel.wait(), pause)
            if self._cancel.is_set():  # a signal ends a write that is blocked
                return
        self.delivered += (line.decode() for line in lines.lines)


def _now():
    return asyncio.get_running_loop().time()

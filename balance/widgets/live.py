"""Keeps a panel's numbers and picture in step with its model, on a background thread."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cached_property, partial
from math import ceil
from threading import Lock
from time import perf_counter
from typing import Any

from balance.captions import Captions
from balance.formatting import capitalised, counted
from balance.model import Model
from balance.montecarlo.runner import play, refine
from balance.montecarlo.simulation import Simulation
from balance.result import Result
from balance.studies.study import PlayArguments
from balance.targets import require_metrics
from balance.widgets.parts import explained, html, mark, text
from balance.widgets.scoreboard import scoreboard
from balance.widgets.stage import ViewStage
from balance.widgets.views.content import Shown
from balance.widgets.views.view import Kit, Needs, PanelView, Scene, UnplayableError
from balance.widgets.worker import Worker

_SECONDS_BETWEEN_REFINEMENTS = 1.0
_LAG_SECONDS = 0.5
_PAINT_SECONDS = 0.08
_STARTING = "Starting the engine. The very first time it is compiled, which takes some 20 s."
_UNPLAYABLE = "This game cannot be played"
# A slider that moves during a stage waits for its end. A cluster needs longer ones to be of use.
_STAGE_SECONDS = 0.04
_REMOTE_STAGE_SECONDS = 1.0


class Live:
    """Plays the latest model, and fills `status`, `numbers`, `assumptions` and the stage.

    A quick estimate is drawn even if the slider has moved on, so that the picture follows a
    drag. Only refining gives way. One thread draws all, so nothing covers a newer picture.
    """

    def __init__(
        self,
        original: Model[Any],
        playing: PlayArguments,
        kit: Kit,
        metrics: Sequence[str],
        stage: ViewStage,
    ) -> None:
        self._playing, self._captions, self._stage = playing, Captions(original), stage
        self._baseline = self._edited = GrowingResult(original, playing)
        if not self._baseline.unplayable:
            original.require_target_metrics(self._baseline.simulation.metrics)
            require_metrics(metrics, self._baseline.simulation.metrics.names, place="metrics")
        self._metrics = [*original.targets, *metrics, *kit.headline]
        self._started, self._began = False, perf_counter()
        self._failure: Exception | None = None
        self._worker, self._slow_worker, self._drawing = Worker(), Worker(), Lock()
        self._latest = original, stage.view
        self.status = text("status", html("status", "Starting…", busy=True))
        self.numbers = text("numbers", scoreboard(self._metrics, self._captions))
        self.assumptions = text("assumptions")
        stage.show(_message("", _STARTING))

    def update(self, model: Model[Any]) -> None:
        """Show `model` in the stage's open view. Returns at once."""
        view = self._stage.view
        with self._drawing:
            if view is not self._latest[1] and view.needs is Needs.ALL_RUNS:
                self._stage.show(_message("", "Working it out…"))
            if model is not self._latest[0] or view is not self._latest[1]:
                self._slow_worker.abandon()
            self._latest = model, view
            self._stage.dim(self._started)
        mark(self.numbers, "stale", model is not self._edited.model)
        self._worker.submit(partial(self._follow, model, view))

    def wait(self, timeout: float | None = None) -> None:
        self._worker.wait(timeout)
        self._slow_worker.wait(timeout)

    def stop(self) -> None:
        """Make the running job give way, and wait for it."""
        self._worker.submit(lambda: None)
        self._worker.wait()
        self._slow_worker.abandon()
        self.wait()

    def result(self) -> Result:
        """The final result of the latest model, or the error that prevented it."""
        self._worker.wait()
        if self._failure is not None:
            raise self._failure
        return self._scene().played

    def _follow(self, model: Model[Any], view: PanelView) -> None:
        self._failure, self._began = None, perf_counter()
        if model is not self._edited.model:
            untouched = model is self._baseline.model
            self._edited = self._baseline if untouched else GrowingResult(model, self._playing)
        try:
            self._play(view)
        except Exception as error:  # A thread has no caller: the panel shows it, and lives on.
            self._failure = error
            self._show_failure(error, view)

    def _play(self, view: PanelView) -> None:
        both = self._edited, self._baseline
        if self._started:
            self.status.value = html("status", "Playing…", busy=True)
        if view.needs is Needs.DATA:
            self._draw(view, self._scene())
        self._start()
        self._show(view)
        # Refining takes every core, so the browser first gets a moment to paint.
        self._worker.rest(_PAINT_SECONDS)
        shown = perf_counter()
        while unfinished := [each for each in both if not each.finished]:
            if self._worker.superseded:
                return
            unfinished[0].advance()
            finished = all(each.finished for each in both)
            due = perf_counter() - shown > _SECONDS_BETWEEN_REFINEMENTS
            if (finished or due) and not self._worker.superseded:
                self._show(view)
                shown = perf_counter()

    def _start(self) -> None:
        if not self._started:
            self._edited.warm_up()
        self._baseline.start()
        self._edited.start()
        self._started |= bool(self._baseline.result or self._edited.result)

    def _scene(self) -> Scene:
        edited, baseline = self._edited, self._baseline
        if edited is baseline:
            return Scene(edited.model, None, edited.result, None, edited.unplayable)
        return Scene(
            edited.model, baseline.model, edited.result, baseline.result, edited.unplayable
        )

    def _show(self, view: PanelView) -> None:
        scene, final = self._scene(), self._edited.finished and self._baseline.finished
        if scene.result is None:
            self._show_numbers(html("message", _UNPLAYABLE, scene.unplayable))
        else:
            tiles = scoreboard(self._metrics, self._captions, scene.result, scene.baseline)
            self._show_numbers(tiles)
        if view.needs is Needs.ESTIMATE:
            self._draw(view, scene)
        elif view.needs is Needs.ALL_RUNS and final:
            self._slow_worker.submit(partial(self._draw, view, scene))
        assumed = (scene.result or scene.model).assumptions
        title = counted(len(assumed), "assumption") + " behind these numbers"
        self.assumptions.value = html("folded", title, assumed) if assumed else ""
        self.status.value = html("status", self._progress(scene.result), busy=not final)

    def _progress(self, result: Result | None) -> str:
        if result is None:
            return "From the data alone"
        if self._edited.finished:
            return capitalised(result.method)
        return f"Refining: {result.runs:,} of {counted(self._playing.runs, *result.run_nouns)}"

    def _show_numbers(self, content: str) -> None:
        self.numbers.value = content
        mark(self.numbers, "stale", self._lagging(self._edited.model))

    def _draw(self, view: PanelView, scene: Scene) -> None:
        if view is not self._latest[1]:
            return
        try:
            content = view.render(scene)
            shown = None if content is None else self._stage.prepared(content, view)
        except CancelledError:
            return
        except UnplayableError as error:
            shown = _message("This view needs a game that can be played", str(error))
        except Exception as error:  # The numbers and the other views are still good.
            shown = _message("This view cannot be drawn", explained(error), error=True)
        if shown is not None:
            self._put(shown, view, scene.model)

    def _put(self, shown: Shown, view: PanelView, model: Model[Any]) -> None:
        with self._drawing:
            stale = model is not self._latest[0]
            # A slow view is off the one thread, so only its latest page is sure to be in order.
            if view is self._latest[1] and not (stale and view.needs is Needs.ALL_RUNS):
                self._stage.show(shown)
                self._stage.dim(self._lagging(model))

    def _lagging(self, model: Model[Any]) -> bool:
        """Whether what was just made of `model` is too far behind the slider to look current."""
        return model is not self._latest[0] and perf_counter() - self._began > _LAG_SECONDS

    def _show_failure(self, error: Exception, view: PanelView) -> None:
        self.status.value = html("status", "Stopped by an error")
        message = html("message", "These values cannot be played", explained(error), True)
        if view.needs is Needs.DATA:
            self._show_numbers(message)
        else:
            self._show_numbers(scoreboard(self._metrics, self._captions))
            self._put(Shown(html=message), view, self._edited.model)


def _message(title: str, detail: str, *, error: bool = False) -> Shown:
    return Shown(html=html("message", title, detail, error))


class GrowingResult:
    """A model and its growing result. Stages end on whole chunks, so the last equals `simulate`."""

    def __init__(self, model: Model[Any], playing: PlayArguments) -> None:
        self.model = model
        self.result: Result | None = None
        self._playing = playing
        self._chunks = 2

    @cached_property
    def unplayable(self) -> str | None:
        return self.model.unplayable

    @cached_property
    def simulation(self) -> Simulation:
        return self.model.prepare(**self._playing.options)

    @property
    def finished(self) -> bool:
        """Whether there is nothing more to play."""
        if self.result is None:
            return bool(self.unplayable)
        return self.result.deterministic or self.result.runs >= self._playing.runs

    def warm_up(self) -> None:
        """Load or compile the engine on this thread, whose notices reach the right cell."""
        if not self.unplayable:
            self.simulation.play(0, 0, 1, self.simulation.new_tallies())

    def start(self) -> None:
        """Make the quick estimate, unless there is one: half a chunk, and rough intervals."""
        if self.result is None and not self.unplayable:
            runs, chunk = self._playing.runs, self.simulation.chunk_runs
            is_rough = runs > chunk
            estimate = play(
                self.simulation, ceil(chunk / 2) if is_rough else runs, self._playing.seed
            )
            self.result = self.model.result(replace(estimate, is_rough=is_rough))

    def advance(self) -> None:
        """Play one more short stage."""
        assert self.result is not None
        playing, began, estimate = self._playing, perf_counter(), self.result.estimate
        if estimate.is_rough:
            estimate = play(self.simulation, self.simulation.chunk_runs, playing.seed)
        runs = min(estimate.runs + self._chunks * self.simulation.chunk_runs, playing.runs)
        self.result = self.model.result(
            refine(estimate, runs, workers=playing.workers, executor=playing.executor)
        )
        aim = _STAGE_SECONDS if playing.executor is None else _REMOTE_STAGE_SECONDS
        if perf_counter() - began < aim:
            self._chunks *= 2

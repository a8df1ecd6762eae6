"""Keeps a panel's numbers and picture in step with its model, on a background thread."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import partial
from threading import Lock
from time import perf_counter
from typing import Any

from balance.formatting import capitalised, counted
from balance.model import Model
from balance.result import Result
from balance.studies.study import Playing
from balance.targets import require_metrics
from balance.widgets.controls.parts import mark, text
from balance.widgets.markup import explained, html
from balance.widgets.scoreboard import scoreboard
from balance.widgets.stage import ViewStage
from balance.widgets.trial import LiveTrial
from balance.widgets.views.pages import Shown
from balance.widgets.views.view import Kit, Needs, PanelView, Scene, UnplayableError
from balance.widgets.worker import Worker

_SECONDS_BETWEEN_REFINEMENTS = 1.0
_LAG_SECONDS = 0.5
_PAINT_SECONDS = 0.08
_STARTING = "Starting the engine. The very first time it is compiled, which takes some 20 s."
_UNPLAYABLE = "This game cannot be played"


class Live:
    """Plays the latest model, and fills `status`, `numbers`, `assumptions` and the stage.

    A quick estimate is drawn even if the slider has moved on, so that the picture follows a
    drag. Only refining gives way. One thread draws all, so nothing covers a newer picture.
    """

    def __init__(
        self,
        original: Model[Any],
        playing: Playing,
        kit: Kit,
        metrics: Sequence[str],
        stage: ViewStage,
    ) -> None:
        self._playing, self._kit, self._stage = playing, kit, stage
        self._baseline = self._trial = LiveTrial(original, playing)
        if not self._baseline.unplayable:
            original.require_target_metrics(self._baseline.simulation.metrics)
            require_metrics(metrics, self._baseline.simulation.metrics.names, place="metrics")
        self._metrics = [*original.targets, *metrics, *kit.headline]
        self._started, self._began = False, perf_counter()
        self._failure: Exception | None = None
        self._worker, self._slow_worker, self._drawing = Worker(), Worker(), Lock()
        self._latest = original, stage.view
        self.status = text("status", html("status", "Starting…", busy=True))
        self.numbers = text("numbers", scoreboard(self._metrics, kit.names))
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
        mark(self.numbers, "stale", model is not self._trial.model)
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
        if model is not self._trial.model:
            untouched = model is self._baseline.model
            self._trial = self._baseline if untouched else LiveTrial(model, self._playing)
        try:
            self._play(view)
        except Exception as error:  # A thread has no caller: the panel shows it, and lives on.
            self._failure = error
            self._show_failure(error, view)

    def _play(self, view: PanelView) -> None:
        trials = self._trial, self._baseline
        if self._started:
            self.status.value = html("status", "Playing…", busy=True)
        if view.needs is Needs.DATA:
            self._draw(view, self._scene())
        self._start()
        self._show(view)
        # Refining takes every core, so the browser first gets a moment to paint.
        self._worker.rest(_PAINT_SECONDS)
        shown = perf_counter()
        while unfinished := [trial for trial in trials if not trial.finished]:
            if self._worker.superseded:
                return
            unfinished[0].advance()
            finished = all(trial.finished for trial in trials)
            due = perf_counter() - shown > _SECONDS_BETWEEN_REFINEMENTS
            if (finished or due) and not self._worker.superseded:
                self._show(view)
                shown = perf_counter()

    def _start(self) -> None:
        if not self._started:
            self._trial.warm_up()
        self._baseline.start()
        self._trial.start()
        self._started |= bool(self._baseline.result or self._trial.result)

    def _scene(self) -> Scene:
        trial, baseline = self._trial, self._baseline
        if trial is baseline:
            return Scene(trial.model, None, trial.result, None, trial.unplayable)
        return Scene(trial.model, baseline.model, trial.result, baseline.result, trial.unplayable)

    def _show(self, view: PanelView) -> None:
        scene, final = self._scene(), self._trial.finished and self._baseline.finished
        if scene.result is None:
            self._show_numbers(html("message", _UNPLAYABLE, scene.unplayable))
        else:
            names = self._kit.names
            self._show_numbers(scoreboard(self._metrics, names, scene.result, scene.baseline))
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
        if self._trial.finished:
            return capitalised(result.method)
        return f"Refining: {result.runs:,} of {counted(self._playing.runs, *result.run_nouns)}"

    def _show_numbers(self, content: str) -> None:
        self.numbers.value = content
        mark(self.numbers, "stale", self._lagging(self._trial.model))

    def _draw(self, view: PanelView, scene: Scene) -> None:
        if view is not self._latest[1]:
            return
        try:
            page = view.render(scene)
            shown = None if page is None else self._stage.prepared(page, view)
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
            self._show_numbers(scoreboard(self._metrics, self._kit.names))
            self._put(Shown(html=message), view, self._trial.model)


def _message(title: str, detail: str, *, error: bool = False) -> Shown:
    return Shown(html=html("message", title, detail, error))

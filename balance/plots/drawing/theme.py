"""Colours: Okabe and Ito's for data, and neutral ones that follow the background."""

from dataclasses import dataclass
from functools import lru_cache

from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb, to_rgba

BLUE = "#0072b2"
SKY = "#56b4e9"
GREEN = "#009e73"
ORANGE = "#e69f00"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"

LIGHT_BACKGROUND = "#ffffff"
DARK_BACKGROUND = "#111111"  # JupyterLab's


@lru_cache(maxsize=1024)
def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved by `share` of the way towards `other`."""
    red, green, blue = (
        mine + (theirs - mine) * share
        for mine, theirs in zip(to_rgb(colour), to_rgb(other), strict=True)
    )
    return to_hex((red, green, blue))


def is_dark(colour: str) -> bool:
    """Whether light text reads better on it than dark text."""
    red, green, blue = to_rgb(colour)
    return 0.299 * red + 0.587 * green + 0.114 * blue < 0.5


def ink_on(colour: str) -> str:
    """The colour of text on this background."""
    return "#f2f2f2" if is_dark(colour) else "#1c1c1c"


@dataclass(frozen=True)
class Theme:
    """The colours of one picture."""

    background: str
    text: str
    quiet: str  # headers and footnotes
    baseline: str  # what is drawn behind for comparison
    grid: str
    main: str
    alarm: str  # vermilion, made dark or light enough to be read as text

    @classmethod
    def of(cls, ax: Axes) -> "Theme":
        """The theme that suits the face colour of the axes, or else of their figure."""
        faces = (ax.get_facecolor(), ax.figure.get_facecolor(), LIGHT_BACKGROUND)
        background = to_hex(next(face for face in faces if to_rgba(face)[3] > 0))
        text = ink_on(background)
        quiet, baseline, grid = (mix(text, background, share) for share in (0.36, 0.74, 0.9))
        main = mix(BLUE, SKY, 0.6 if is_dark(background) else 0.15)
        return cls(background, text, quiet, baseline, grid, main, mix(VERMILION, text, 0.15))

    def tint(self, colour: str, strength: float = 0.2) -> str:
        """A faint form of a colour, for bands and for fills behind text."""
        return mix(self.background, colour, strength)

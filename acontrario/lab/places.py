"""Where the notebooks and sample images are: inside the installed package, or beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
IS_CLONE = not (_PACKAGE / "shipped").is_dir()
_ROOT = _PACKAGE.parent if IS_CLONE else _PACKAGE / "shipped"
NOTEBOOKS = _ROOT / "notebooks"
DATA = _ROOT / "data"

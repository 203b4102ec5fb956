"""Where the profiles and models that come with screenbot are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = _PACKAGE / "shipped"

SHIPPED_PROFILES = _IN_WHEEL / "calibration" if _IN_WHEEL.is_dir() else _PACKAGE.parent / "calibration"
SHIPPED_MODELS = _IN_WHEEL / "models" if _IN_WHEEL.is_dir() else _PACKAGE.parent / "models" / "shipped"

import html
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """One page of HTML that needs no network. As a cell's last value, it shows in the notebook."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps its styles and scripts apart from the notebook's.
        return (
            '<iframe title="mscred report" sandbox="allow-scripts" '
            'style="width: 100%; height: 900px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

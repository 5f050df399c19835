"""Turns a figure into a compact SVG element of the page."""

import io
import re

from matplotlib.figure import Figure


def render_svg(figure: Figure, key: str, *, is_synthetic: bool) -> str:
    """Return `figure` as an SVG element whose ids start with `key`. Matplotlib escapes every label."""
    if is_synthetic:
        top = 1 - 0.03 / figure.get_figheight()
        figure.text(0.995, top, "SYNTHETIC DATA", ha="right", va="top", size=7, weight="bold", color="#b3401a")
    stream = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(stream, format="svg", metadata=no_metadata)
    text = stream.getvalue()
    text = re.sub(r'<g id="[^"]*"|[\x00-\x08\x0b\x0c\x0e-\x1f]', lambda m: "<g" * (len(m[0]) > 1), text)
    text = re.sub(r"<[a-zA-Z][^>]*>", lambda tag: _minify_tag(tag[0], key), text[text.index("<svg") :])
    return re.sub(r">\s+<", "><", text)


def _minify_tag(tag: str, key: str) -> str:
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\1{key}-", tag)
    return re.sub(r"\s+", " ", re.sub(r"(\d\d\.\d\d)\d+", r"\1", tag))

"""Redraw the README's picture, and rewrite the output of the samples marked +SKIP.

Their digits differ between machines and samplers, so no test can compare them.
"""

import doctest
import io
import runpy
import textwrap
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib

DOC = Path(__file__).resolve().parent


def redraw_picture():
    example = runpy.run_path(DOC.parent / "examples" / "plot_credible_sets.py")
    example["figure"].savefig(DOC / "_static" / "findings.png", dpi=120)


def output_of(sample, namespace):
    with redirect_stdout(io.StringIO()) as printed:
        exec(compile(sample.source, "<sample>", "single"), namespace)
    return "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())


def rewrite_samples(page):
    text = page.read_text(encoding="utf-8")
    samples = doctest.DocTestParser().get_examples(text)
    unchecked = [s for s in samples if s.want and doctest.SKIP in s.options]
    if not unchecked:
        return
    namespace = {}
    for sample in samples[: samples.index(unchecked[-1]) + 1]:
        output, indent = output_of(sample, namespace), " " * sample.indent
        if sample in unchecked:
            old, new = (textwrap.indent(part, indent) for part in (sample.want, output))
            text = text.replace(old, new)
            print(f"{page.name}, line {sample.lineno + 1}:\n{output}")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    matplotlib.use("agg")
    redraw_picture()
    for page in [DOC.parent / "README.rst", *sorted(DOC.glob("*.rst"))]:
        rewrite_samples(page)

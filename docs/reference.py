"""Write docs/reference.md from the docstrings and the commands' help. `make docs` runs it.

Objects are found by their public names. Signatures are printed without annotations, which name
private modules and differ between versions of Python.
"""

import inspect
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import typer

import jaxnrt
from jaxnrt import cli

MISSING = "(no docstring)"
# The other members of Corpus serve the package itself.
OF_CORPUS = "from_texts", "num_documents", "num_words", "num_tokens", "num_links"
ESTIMATORS = "NRT", "LDA", "RTM", "CTM"
HEAD = """# API reference

`make docs` writes this page from the docstrings and from each command's `--help`, so edit those.
"""


def signature(function):
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in given]))


def entry(name, value):
    text = inspect.cleandoc(value.__doc__ or MISSING)  # its own, never an inherited one
    if text.startswith(f"{name.split('.')[-1]}("):  # Python made it up for a dataclass
        text = MISSING
    is_called = callable(value) and not name.endswith("Warning")
    call = f"`{name}{signature(value)}`\n\n" if is_called else ""
    return f"### {name}\n\n{call}" + (f"```text\n{text}\n```\n" if "\n" in text else f"{text}\n")


def members(kind):
    """The public methods and properties that jaxnrt gives a class."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("jaxnrt")]
    names = sorted({name for base in ours for name in vars(base)} - {"check_options"})
    # Attributes that end in an underscore are in their class's docstring.
    values = {name: getattr(kind, name) for name in names if name == name.strip("_")}
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, property | cached_property)
        or (inspect.isroutine(value) and value.__module__.startswith("jaxnrt"))
    }


def section(title, values):
    return [f"## {title}\n", *(entry(name, value) for name, value in values.items())]


def prefixed(prefix, values):
    return {f"{prefix}.{name}": value for name, value in values.items()}


def public(*names):
    return {name: attrgetter(name)(jaxnrt) for name in names}


def contents(name):
    """A public module's functions and classes, and those of the modules that it exports."""
    for own, value in public(*(f"{name}.{one}" for one in public(name)[name].__all__)).items():
        yield from contents(own) if inspect.ismodule(value) else [(own, value)]


def estimators():
    own = {name: members(kind) for name, kind in public(*ESTIMATORS).items()}
    shared = {
        key: value for key, value in own["NRT"].items() if all(key in m for m in own.values())
    }
    for name, methods in own.items():
        methods = {key: value for key, value in methods.items() if key not in shared}
        yield from section(name, public(name) | prefixed(name, methods))
    yield from section("Every estimator", prefixed("model", shared) | public("load"))


def themes():
    corpus = jaxnrt.Corpus.from_texts(["river boat sail " * 5, "violin cello piano " * 5] * 6)
    model = jaxnrt.LDA(2, num_samples=2, backend="native", random_state=0, progress=False)
    kind = type(model.fit(corpus).themes())
    yield "## Themes\n"
    yield f"```text\n{inspect.getdoc(kind) or MISSING}\n```\n"
    yield from (entry(*one) for one in prefixed("themes", members(kind)).items())


def commands():
    """From the options themselves, since the layout of `--help` varies with Typer's version."""
    yield "## Commands\n"
    for name, command in typer.main.get_command(cli.app).commands.items():
        yield f"### jaxnrt {name}\n\n{inspect.cleandoc(command.help or MISSING)}\n"
        for option in command.params:
            flags = ", ".join(option.opts + option.secondary_opts)
            has_default = option.default is not None and option.default is not False
            default = f" Default: `{option.default}`." if has_default else ""
            if not option.hidden:
                yield f"- `{flags}`: {option.help or MISSING}{default}"
        yield ""


def reference():
    reading = public("read", "Corpus", *(f"Corpus.{name}" for name in OF_CORPUS))
    reading |= public("corpus.hold_out_tokens", "corpus.notices.DroppedInputWarning", "Tokenizer")
    parts = [HEAD, *section("Reading", reading), *estimators(), *themes()]
    for module in "datasets", "evaluation", "report", "samplers":
        parts += section(f"jaxnrt.{module}", dict(contents(module)))
    return "\n".join([*parts, *commands()])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8", newline="\n")

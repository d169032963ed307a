"""Options that several commands share, and what they make."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import jaxnrt
from jaxnrt.cli.terminal import collecting_warnings

if TYPE_CHECKING:
    from jaxnrt.models.base import TopicModel

FLAGS = {"num_chains": "chains", "num_threads": "threads"}
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress bar.")]


@dataclass
class TableOptions:
    links: Annotated[
        Path | None, Option(help="A table of source and target ids, or GraphML, GML or Pajek.")
    ] = None
    format: Annotated[
        str | None,
        Option(
            help="If the name does not tell: csv, jsonl, parquet, xlsx, xls, folder, lines (one "
            "text a line), bibtex, ris, wos, pubmed, pubmed-xml, mbox, or for counts mm, uci, "
            "ldac, npz or linqs."
        ),
    ] = None
    id_column: Annotated[
        str | None, Option(help="The column of ids.  [default: id, or an export's own]")
    ] = None
    text_column: Annotated[
        list[str] | None,
        Option(help="A column of texts; may be repeated.  [default: text, or an export's own]"),
    ] = None
    links_column: Annotated[
        str | None, Option(help="A column of the ids that each document links to.")
    ] = None
    author_column: Annotated[
        str | None, Option(help="Authors, separated by semicolons.  [default: by its name]")
    ] = None
    venue_column: Annotated[
        str | None, Option(help="Journals or conferences.  [default: by its name]")
    ] = None
    vocabulary: Annotated[
        Path | None, Option(help="For counts: a file of their words, one a line.")
    ] = None
    encoding: Annotated[str, Option(help="The encoding of the files.")] = "utf-8"
    skip_rows: Annotated[int, Option(min=0, help="Lines above the documents' header.")] = 0

    def for_reading(self) -> dict[str, Any]:
        options = dataclasses.asdict(self)
        options["text_columns"] = options.pop("text_column")
        return options


@dataclass
class CorpusOptions(TableOptions):
    stop_words: Annotated[
        str, Option(help="english for the list of --language, none, or a file of words.")
    ] = "english"
    extra_stop_words: Annotated[
        Path | None, Option(help="A file of further words and phrases to drop, one a line.")
    ] = None
    language: Annotated[str, Option(help="The texts' language, for stop words and word forms.")] = (
        "english"
    )
    lemmatize: Annotated[
        bool, Option("--lemmatize", help="Count a plural as its singular, not only show it so.")
    ] = False
    phrases: Annotated[
        bool, Option("--phrases", help="Count frequent phrases as words, not only show them.")
    ] = False
    min_df: Annotated[
        float | None, Option(help="Drop words in fewer documents; below 1, a share.")
    ] = None
    max_df: Annotated[
        float | None, Option(help="Drop words in more documents; up to 1, a share.")
    ] = None
    max_words: Annotated[
        int | None, Option(help="Keep the most frequent words.  [default: 20000]")
    ] = None
    split: Annotated[
        Literal["words", "spaces"],
        Option(help="spaces keeps tokens as they are, for text from your own tokeniser."),
    ] = "words"
    rules: Annotated[
        int | None, Option(help="1 or 2 finds words as earlier releases did.  [default: 3]")
    ] = None

    @property
    def stop_file(self) -> Path | None:
        return None if self.stop_words in ("english", "none") else Path(self.stop_words)

    @property
    def files(self) -> list[Path | None]:
        return [self.links, self.vocabulary, self.stop_file, self.extra_stop_words]

    def read(
        self,
        documents: Sequence[Path],
        labels_column: str | None = None,
        metadata_columns: Sequence[str] = (),
    ) -> "jaxnrt.Corpus":
        from jaxnrt.readers.files import read_text

        options = self.for_reading()
        words: Any = None if options.pop("stop_words") == "none" else "english"
        if self.stop_file:
            if not self.stop_file.exists():
                raise ValueError(
                    f"--stop-words takes english, none or a file, not {self.stop_words!r}"
                )
            words = read_text(self.stop_file, self.encoding).split()
        if self.extra_stop_words:
            entries = re.split(r"[\r\n\t,;]+", read_text(self.extra_stop_words, self.encoding))
            options["extra_stop_words"] = list(filter(None, map(str.strip, entries)))
        names = [field.name for field in dataclasses.fields(jaxnrt.Tokenizer)]
        rules = {name: options.pop(name) for name in names if name in options}
        tokenizer = jaxnrt.Tokenizer(words, **_given(rules))
        with collecting_warnings():  # the notices repeat them
            return jaxnrt.read(
                documents,
                **options,
                labels_column=labels_column,
                metadata_columns=metadata_columns,
                tokenizer=tokenizer,
            )


@dataclass
class ThemeOptions:
    themes: Annotated[
        int | None, Option(min=1, help="The number of themes.  [default: by the corpus's size]")
    ] = None
    seeds: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Subjects that each get a theme, in lines such as `Flow: vortex, vector field`; "
            "or none.",
        ),
    ] = None

    @property
    def seeds_file(self) -> Path | None:
        return None if self.seeds in (None, "none") else Path(str(self.seeds))

    def read_seeds(self, encoding: str) -> dict[str, list[str]] | None:
        """None leaves them as they are."""
        from jaxnrt.readers.seeds import read_seeds

        if self.seeds_file is None:
            return None if self.seeds is None else {}
        if not self.seeds_file.exists():
            hint = "; for the random seed, use --seed" if str(self.seeds).isdecimal() else ""
            raise ValueError(f"--seeds takes none or a file, and there is no {self.seeds!r}{hint}")
        return read_seeds(self.seeds_file, encoding)


@dataclass
class ModelOptions:
    model: Annotated[
        Literal["nrt", "lda", "rtm", "ctm"],
        Option(case_sensitive=False, help="Only nrt learns the number of topics."),
    ] = "nrt"
    num_topics: Annotated[
        int | None,
        Option(min=1, help="For nrt, the count to search for.  [default: 20; nrt learns it]"),
    ] = None
    sampler: Annotated[str | None, Option(help="slice or truncated.  [default: slice]")] = None
    max_topics: Annotated[int | None, Option(min=1, help="A limit on the topics of nrt.")] = None
    detail: Annotated[
        float | None, Option(help="Below 1 gives coarser topics, above 1 finer.  [default: 1]")
    ] = None
    eta: Annotated[
        float | None, Option(help="The topics' prior over words.  [default: auto for nrt]")
    ] = None
    burstiness: Annotated[
        str | None,
        Option(
            help="How readily documents repeat words; 0 is never, or auto.  [default: auto for nrt]"
        ),
    ] = None
    coupling: Annotated[
        float | None, Option(help="The strength of links; 0 ignores them.  [default: auto]")
    ] = None
    smoothing: Annotated[
        float | None,
        Option(help="What proportions borrow from linked documents; 0 is none.  [default: auto]"),
    ] = None
    shared_references: Annotated[
        int | None,
        Option(min=0, help="Tie each paper to so many with like references.  [default: 5 for nrt]"),
    ] = None
    link_function: Annotated[
        str | None, Option(help="For rtm: logistic or exponential.  [default: logistic]")
    ] = None
    num_warmup: Annotated[
        int | None, Option(min=0, help="Sweeps to discard.  [default: auto for nrt]")
    ] = None
    num_samples: Annotated[
        int | None, Option(min=1, help="Sweeps to average.  [default: auto, until settled]")
    ] = None
    num_iterations: Annotated[
        int | None, Option(min=1, help="For ctm: rounds of EM.  [default: 200]")
    ] = None
    chains: Annotated[
        str | None,
        Option(
            help="Several show which themes and topics are stable. auto pools up to 8 short ones, "
            "for a small corpus.  [default: auto for a fit]"
        ),
    ] = None
    dispersed: Annotated[
        bool,
        Option(
            "--dispersed",
            help="Run the chains, or four, from far-apart numbers of topics until they agree.",
        ),
    ] = False
    max_sweeps: Annotated[
        int | None, Option(min=2, help="The budget of each dispersed chain.  [default: 50000]")
    ] = None
    split_merge: Annotated[
        int | None,
        Option(min=0, help="Sweeps between exact splits and merges; 0 is none.  [default: auto]"),
    ] = None
    backend: Annotated[
        str | None, Option(help="native for a CPU, jax for a GPU or TPU.  [default: the faster]")
    ] = None
    threads: Annotated[
        int | None, Option(min=1, help="For the native back end.  [default: all cores]")
    ] = None
    devices: Annotated[
        str | None,
        Option(help="For nrt: the GPUs, TPUs or CPU shards to use, or all.  [default: 1]"),
    ] = None
    seed: Seed = 0
    quiet: Quiet = False

    def make(self, usual_chains: int | str = 1) -> "TopicModel":
        from jaxnrt.models.estimators import MODELS

        options = _given(dataclasses.asdict(self))
        model = MODELS[options.pop("model").upper()]()
        model.set_params(random_state=options.pop("seed"), progress=not options.pop("quiet"))
        if not self.dispersed:
            del options["dispersed"]
        chains = options.pop("chains", "auto" if self.dispersed else usual_chains)
        chains = int(chains) if str(chains).isdecimal() else chains
        if chains != "auto" and not (isinstance(chains, int) and chains):
            raise ValueError(f"--chains takes auto or a whole number from 1, not {self.chains!r}")
        if "num_chains" in model.get_params() or chains not in (1, "auto"):
            options["num_chains"] = chains
        if self.threads:
            options["num_threads"] = options.pop("threads")
        if self.devices and self.devices.isdecimal():
            options["devices"] = int(self.devices)
        if self.burstiness:
            with suppress(ValueError):  # the model says what is wrong with it
                options["burstiness"] = float(self.burstiness)
        for name in options:
            if name not in model.get_params():
                flag = FLAGS.get(name, name.replace("_", "-"))
                takers = (kind.lower() for kind in MODELS if name in MODELS[kind]().get_params())
                raise ValueError(
                    f"--{flag} is not an option of {self.model}; leave it out, or choose "
                    f"--model {' or '.join(takers)}"
                )
        model.set_params(**options).check_options()
        return model


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option of its own."""
    own = inspect.signature(command).parameters
    groups = {name: one.annotation for name, one in own.items() if _is_group(one)}
    parameters = [
        field.replace(kind=field.KEYWORD_ONLY)
        for one in own.values()
        for field in (
            inspect.signature(one.annotation).parameters.values() if _is_group(one) else [one]
        )
    ]

    def run(**values: Any) -> None:
        made = {
            name: group(*(values.pop(field.name) for field in dataclasses.fields(group)))
            for name, group in groups.items()
        }
        command(**values, **made)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}

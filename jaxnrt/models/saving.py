"""Open a saved model."""

from collections.abc import Iterator
from contextlib import contextmanager

from jaxnrt.corpus.files import FilePath
from jaxnrt.models.archive import FORMAT_VERSION, read_archive
from jaxnrt.models.base import TopicModel
from jaxnrt.models.ctm import CTM
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.lda import LDA
from jaxnrt.models.nrt import NRT
from jaxnrt.models.rtm import RTM

MODELS: dict[str, type[TopicModel]] = {model._kind: model for model in (NRT, LDA, RTM, CTM)}


def load(path: FilePath) -> TopicModel:
    """The model that `save` wrote to `path`, in this release or an earlier one."""
    with open(path, "rb") as file, _blaming(path):
        description, arrays = read_archive(file)
        version = int(description["format_version"])
    if "checkpoint_of" in description:
        raise ValueError(f"{path} is a checkpoint, not a model; resume the fit to finish it")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version} and this jaxnrt reads up to {FORMAT_VERSION}; "
            "upgrade jaxnrt"
        )
    with _blaming(path):
        model = MODELS[description["model"]](**description["options"])
        model._adopt(Fitted.unpack(description, arrays, model._parameter_ranks))
    return model


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    # zipfile, NumPy and json report damage with a dozen unrelated types.
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(
            f"{path} is not a jaxnrt model, or is damaged ({type(error).__name__}: {error}); "
            "give a file that save or `jaxnrt fit` wrote"
        ) from error

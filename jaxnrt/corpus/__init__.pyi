from . import notices as notices
from .corpus import Corpus as Corpus
from .splits import hold_out_tokens as hold_out_tokens
from .tokenizer import Tokenizer as Tokenizer

"""Users' text files as text."""

from pathlib import Path

from spallbench.errors import InputError

# A few headings among many digits are too little evidence to choose among all encodings.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb2312", "cp1252", "latin_1"]


def decoded(path: Path) -> str:
    """A text file's content, in whichever known encoding fits it best."""
    from charset_normalizer import from_path

    if not (matches := from_path(path, cp_isolation=_ENCODINGS, threshold=1)):
        raise InputError(
            f"{path} is neither text nor a format that spallbench knows by its suffix. Save it "
            "as CSV in UTF-8, or as a WAV, MAT, NPY, Parquet, TDMS or UFF file."
        )
    # They come best first. But other text is hardly ever valid UTF-8, however odd its words.
    return str(min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset))

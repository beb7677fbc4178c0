"""A file's format, told from its first bytes and not from its name."""

import re
from enum import Enum

from tabsense.errors import TableError

N_SIGNATURE_BYTES = 1024


class Format(Enum):
    """Each value is the pattern with which such a file starts."""

    GZIP = rb"\x1f\x8b"
    BZIP2 = rb"BZh[1-9](1AY&SY|\x17rE8P)"
    XZ = rb"\xfd7zXZ\x00"
    ZSTD = rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"
    ZIP = rb"PK(\x03\x04|\x05\x06)"
    WORKBOOK = rb"\xd0\xcf\x11\xe0"  # newer workbooks are zip archives, and are told by their contents
    PARQUET = rb"PAR1"
    FEATHER = rb"ARROW1"
    STATA = rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"
    SPSS = rb"\$FL[23]"
    SPSS_PORTABLE = rb".{40}ASCII SPSS PORT FILE"
    SAS = rb"\x00{12}\xc2\xea\x81\x60"
    SAS_TRANSPORT = rb"HEADER RECORD\*{7}LIB"
    SQLITE = rb"SQLite format 3\x00"
    DUCKDB = rb".{8}DUCK..\x00"
    TEXT = rb""


_MARKUP = rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?"
_UNREADABLE = {
    "an Access database": rb"\x00\x01\x00\x00Standard (Jet|ACE) DB",
    "a dBase table (.dbf)": rb"[\x03\x04\x05\x30\x31\x32\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f]...\x00",
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an R data file (.rds or .RData)": rb"RD[XAB][23]\n|[XB]\n(\x00{3}[\x02\x03]|[\x02\x03]\x00{3})",
    "a web page (HTML)": _MARKUP
    + rb"(?i:<(!doctype html|html|head|meta|body|table|style|div)[\s>])|MIME-Version:",
    "an XML document": rb"(\xef\xbb\xbf)?\s*<\?xml",
    "a Weka ARFF file": rb"(\s*%[^\n]*\n)*\s*(?i:@relation)\s",
    "a Git LFS pointer, in place of the file itself": rb"version https://git-lfs",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy array (.npy)": rb"\x93NUMPY",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 file": rb"\x89HDF\r\n",
    "a NetCDF file": rb"CDF[\x01\x02\x05]",
    "an ORC file": rb"ORC[\x00-\x08\x0b\x0c\x0e-\x1f]|ORC.{0,20}\x00",
    "an Avro file": rb"Obj\x01",
    "an Arrow stream": rb"\xff{4}",
    "a Feather file of version 1": rb"FEA1.{0,64}\x00",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}
_ARCHIVES = {
    "a 7-Zip archive": rb"7z\xbc\xaf\x27\x1c",
    "a RAR archive": rb"Rar!\x1a\x07",
    "a tar archive": rb".{256}\x00ustar",
    "packed with LZ4": rb"\x04\x22\x4d\x18",
}


def format_of(start: bytes) -> Format:
    """A format that is recognised but cannot be read is refused by name."""
    found = next(known for known in Format if re.match(known.value, start, re.DOTALL))
    if found is Format.TEXT:
        for signatures, advice in ((_UNREADABLE, "Export the table as CSV"), (_ARCHIVES, "Unpack it first")):
            for name, signature in signatures.items():
                if re.match(signature, start, re.DOTALL):
                    raise TableError(f"It is {name}, which cannot be read as a table. {advice}.")
    return found

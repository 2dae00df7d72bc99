"""Tells the quote marks that belong to a name from those that enclose it.

PSS/E writes names as they are, so real files hold 'MILLERS' TAP' and 'UNIT '2''.
"""

import re

_STAND_IN = str.maketrans("'\"", "\N{RIGHT SINGLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}")
_STRAIGHT = {curly: straight for straight, curly in _STAND_IN.items()}
_BARE = r"""[^\s,'"/]++"""
# Nearly every line: each quoted field stands alone between commas.
_PLAIN_LINE = re.compile(r"""(?:[^'"/]++|(?:'[^']*+'|"[^"]*+")(?=\s*,|\s+/|\s*$))*+(?:/.*)?""")


def _field_in(mark: str) -> str:
    """The ways to read a field that opens with `mark`, the likeliest first."""
    opening = rf"{mark}[^{mark}]*+"
    # No name is longer than 40 characters, and a slash after a blank starts a comment.
    more = rf"(?:(?!{mark}/\s|\s/)[^,]){{0,40}}"
    past_comma = rf"{mark}\s*,\s*[^\s,'\"][^,'\"]*"  # as in 'JONES', N'
    simple = rf"{mark}(?!\s*[,/])(?:[^{mark}]|(?<=\w){mark}(?=\w))*+{mark}"
    numbers = r"(?:\s++[-+.0-9][-+.0-9Ee]*+){2}\s"
    fields_follow = rf"(?=/|{numbers}|(?:\s++(?:{_BARE}|{simple}))*+(?:\s*+(?:,|$)|\s++/))"
    return (
        rf"(?<=,)\s*+{opening}(?:{past_comma}|{more}){mark}(?=\s*+,)"
        rf"|{opening}{more}?{mark}{fields_follow}"
        rf"|{mark}(?:[^{mark}]|{mark}(?=[A-Za-z]))*{mark}"
    )


_QUOTED = "|".join(map(_field_in, "'\""))
_UNQUOTED_NAME = rf"""(?<![^\s,]){_BARE}['"][^,'"]*+(?=,)"""
_PART = re.compile(rf"/.*|(?P<quoted>{_QUOTED})|(?P<bare>{_UNQUOTED_NAME})")


def without_inner_quotes(text: str) -> str:
    """The line, with a curly mark in place of each straight one inside a name."""
    return text if _PLAIN_LINE.fullmatch(text) else _PART.sub(_curled, text)


def with_inner_quotes(name: str) -> str:
    return name if name.isascii() else name.translate(_STRAIGHT)


def _curled(part: re.Match[str]) -> str:
    if not part["quoted"]:
        return part[0].translate(_STAND_IN) if part["bare"] else part[0]
    start = len(part[0]) - len(part[0].lstrip()) + 1
    return part[0][:start] + part[0][start:-1].translate(_STAND_IN) + part[0][-1]

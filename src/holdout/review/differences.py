"""What a student changed in an answer: lines of code, or words of prose."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup

from holdout.pages.markup import LONGEST_TEXT
from holdout.pages.pictures import without_pasted


def differences(before: str, now: str, *, is_code: bool) -> Markup:
    """The two texts as one, with <del> and <ins>. Empty where they read the same."""
    piece = r".*\n" if is_code else r"\S+\s*"
    old, new = (
        re.findall(piece, without_pasted(text)[0][:LONGEST_TEXT] + "\n") for text in (before, now)
    )
    matcher = SequenceMatcher(None, [p.rstrip() for p in old], [p.rstrip() for p in new])
    steps = matcher.get_opcodes()
    parts = []
    for step, old_from, old_to, new_from, new_to in steps:
        gone, come = "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
        if step == "equal":
            parts.append(Markup.escape(come))
        else:
            parts += [
                Markup("<del>{}</del>").format(gone.replace("\n", "\n" if is_code else " "))
            ] * bool(gone)
            parts += [Markup("<ins>{}</ins>").format(come)] * bool(come)
    return Markup().join(parts) if any(step != "equal" for step, *_ in steps) else Markup()

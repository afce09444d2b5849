"""A result as a Praat TextGrid."""

from pynoise.results.result import Result


def textgrid(result: Result) -> str:
    """Praat's long text format, with one tier of words. Its intervals must leave no gap."""
    intervals, now, end = [], round(result.start, 4), round(result.end, 4)
    for word in result.words:
        if round(word.start, 4) > now:
            intervals.append((now, now := round(word.start, 4), ""))
        intervals.append((now, now := min(round(word.end, 4), end), word.text.replace('"', '""')))
    if now < end or not intervals:
        intervals.append((now, end, ""))
    span = [f"xmin = {intervals[0][0]}", f"xmax = {end}"]
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        *span,
        "tiers? <exists>",
        "size = 1",
    ]
    tier = ['class = "IntervalTier"', 'name = "words"', *span, f"intervals: size = {len(intervals)}"]
    for number, (first, last, text) in enumerate(intervals, 1):
        tier += [
            f"intervals [{number}]:",
            f"    xmin = {first}",
            f"    xmax = {last}",
            f'    text = "{text}"',
        ]
    return "\n".join([*lines, "item []:", "    item [1]:", *(f"        {line}" for line in tier)]) + "\n"

"""The spans of time that a query names: "yesterday", "last week", "in March", "7 May 2023"."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from lintai.base import times
from lintai_projections.language.patterns import lazy_pattern

# A month or day without a year may be in any of the last few.
YEARS_BACK = 5

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: n for n, word in enumerate(_COUNTS.split())} | {"a": 1, "couple": 2, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS_AGO = {"today": 0, "this morning": 0, "yesterday": 1, "last night": 1}
_DAYS_AGO |= {"今天": 0, "今日": 0, "오늘": 0, "昨天": 1, "昨日": 1, "어제": 1}
_LAST_WEEK = ("上周", "先週", "지난주")

_MONTH = rf"(?P<month>{'|'.join(_MONTHS.split())}|sept|{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})(?: of)?"
_SEASON = rf"(?P<season>{'|'.join(_SEASON_STARTS)})\b"
_UNIT = r"(?P<unit>day|week|month|year)s?"
# Lets a query that names no time skip the patterns, and their compilation.
_HINT = lazy_pattern(
    rf"\d\d|\b(?:ago|last|past|this|today|yesterday|{'|'.join(_MONTH_NUMBERS)}|on \w+day)"
    r"|[今昨周週오어주]"
)

Days = tuple[date, date]  # The first and the last.
Reader = Callable[[re.Match[str], date], Iterator[Days]]


class Span(NamedTuple):
    start: int
    end: int


def named_spans(query: str, now: int) -> tuple[list[Span], str]:
    """Returns the spans that the query names, in local time, and the query without those words."""
    spans, today = [], times.to_datetime(now).astimezone().date()
    if _HINT.search(query.lower()):
        for pattern, read in _READERS:
            for match in (compiled := _compiled(pattern)).finditer(query):
                with suppress(ValueError, OverflowError, OSError):  # No such day.
                    spans += [_span(first, last) for first, last in read(match, today)]
            query = compiled.sub(" ", query)
    return spans, query


def _span(first: date, last: date) -> Span:
    start, end = (datetime(d.year, d.month, d.day) for d in (first, last + timedelta(1)))
    return Span(times.to_ms(start), times.to_ms(end))


def _calendar(match: re.Match[str], today: date) -> Iterator[Days]:
    named = match.groupdict()
    month = named.get("month")
    years = (
        [int(named["year"])]
        if named.get("year")
        else range(today.year, today.year - YEARS_BACK, -1)
    )
    for year in years:
        if month is None:
            yield date(year, 1, 1), date(year, 12, 31)
            continue
        number = int(month) if month.isdigit() else _MONTH_NUMBERS[month[:3].lower()]
        length = monthrange(year, number)[1]
        first, last = (int(named["day"]),) * 2 if named.get("day") else (1, length)
        if last <= length:
            yield date(year, number, first), date(year, number, last)


def _season(match: re.Match[str], today: date) -> Iterator[Days]:
    start = date(int(match["year"] or today.year), _SEASON_STARTS[match["season"].lower()], 1)
    start = start if match["year"] or start <= today else start.replace(year=start.year - 1)
    yield start, start + timedelta(91)


def _days(match: re.Match[str]) -> tuple[int, int]:
    count = (match.groupdict().get("count") or "one").lower()
    return int(count) if count.isdigit() else _NUMBERS[count], _UNIT_DAYS[match["unit"].lower()]


def _ago(match: re.Match[str], today: date) -> Iterator[Days]:
    count, unit = _days(match)
    middle, slack = today - timedelta(count * unit), timedelta(unit // 2)
    yield middle - slack, middle + slack


def _past(match: re.Match[str], today: date) -> Iterator[Days]:
    count, unit = _days(match)
    yield today - timedelta(count * unit), today


def _period(match: re.Match[str], today: date) -> Iterator[Days]:
    """Yields the current or the previous calendar week, month or year."""
    named = match.groupdict()
    unit = named.get("unit", "week").lower()

    def start_of(day: date) -> date:
        if unit == "week":
            return day - timedelta(day.weekday())
        return day.replace(day=1, month=1 if unit == "year" else day.month)

    last = today if named.get("this") else start_of(today) - timedelta(1)
    yield start_of(last), last


def _weekday(match: re.Match[str], today: date) -> Iterator[Days]:
    name = match["weekday"].lower()
    day = today - timedelta((today.weekday() - (*_WEEKDAYS, "weekend").index(name) - 1) % 7 + 1)
    yield (day - timedelta(2), day - timedelta(1)) if name == "weekend" else (day, day)


def _recent_day(match: re.Match[str], today: date) -> Iterator[Days]:
    day = today - timedelta(_DAYS_AGO[match[0].lower()])
    yield day, day


# Ordered from most to least exact. Text that one pattern matches is hidden from the later ones.
_READERS: tuple[tuple[str, Reader], ...] = (
    (
        r"\b(?P<year>(?:19|20)\d\d)[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)\b(?![ T]\d\d:)",
        _calendar,
    ),
    (rf"\b{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?", _calendar),
    (rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"\b{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"\b(?:in|of|during|from|last|early|late|mid|around)[ -]{_MONTH}", _calendar),
    (rf"\b(?:last|this|in|during|the) {_SEASON}(?: (?:of )?{_YEAR})?", _season),
    (rf"\b(?:in|during|of) {_YEAR}", _calendar),
    (rf"\b{_COUNT} {_UNIT} ago\b", _ago),
    (rf"\b(?:past|the last|last(?= \S+ (?:of )?\w+s\b)) (?:{_COUNT} )?{_UNIT}\b(?! of)", _past),
    (r"\b(?:last|(?P<this>this)) (?P<unit>week|month|year)\b(?! of)", _period),
    ("|".join(_LAST_WEEK), _period),
    (rf"\b(?:last|on|past) (?P<weekday>{'|'.join(_WEEKDAYS)}|weekend)\b", _weekday),
    ("|".join(rf"\b{word}\b" if word.isascii() else word for word in _DAYS_AGO), _recent_day),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)

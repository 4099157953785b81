"""Dates in Chinese and Japanese."""

from context_agent.text.languages.dates.words import DateWords

_NUMBERS = ",".join(
    f"{tens}{ones}" for tens in ("", "十", "二十", "三十") for ones in ("", *"一二三四五六七八九")
).removeprefix(",")
_CALENDAR = (
    "(?:{year} ?年 ?)?{month_count} ?月 ?{day_count} ?[日号號]",
    "{year} ?年 ?{month_count} ?月",
    r"(?<![个個第])(?=\d){month_count}月(?:份|(?=[にのはか]))",
)


def _weekdays(*names: str) -> str:
    return ",".join(" ".join(name + day for name in names for day in days) for days in _DAYS)


_DAYS = (*"一二三四五六", "日天")

CHINESE = DateWords(
    is_spaced=False,
    offsets="前天, 昨天 昨日 昨晚, 今天 今日 今晚 今早, 明天 明日 明晚 明早, 后天 後天",
    weekdays=_weekdays("星期", "周", "週", "礼拜", "禮拜"),
    units="天, 周 週 星期 礼拜 禮拜, 周末 週末, 月, 年",
    which="上 上个 上個, 这 這 本 这个 這個, 下 下个 下個, ",
    numbers=_NUMBERS.replace(",二,", ",二 两 兩,", 1),
    phrases=(
        "{offset}",
        "(?P<further>大)(?=[前后後]){offset}",
        "(?<![个個])(?=[周週]末){unit}",
        "{weekday}(?![次些起直样樣])",
        "(?P<further>上(?=上)|下(?=下))?{which}(?P<in_week>){weekday}",
        "(?P<further>上(?=上)|下(?=下))?{which}(?![天年]){unit}",
        "(?:(?P<previous>去)|(?P<current>今)|(?P<following>明))(?=年){unit}",
        "{which}(?=月){unit}{day_count}[日号號]",
        "{which}?(?=月){unit}(?P<end>底)",
        "{amount} ?[个個]?(?<![0-9一二三四五六七八九十](?=月)){units}"
        "[以之]?(?:(?P<ahead>[后後])|(?P<ago>前))",
        *_CALENDAR,
    ),
    idioms="如今天|[以之目提]前天|[然以之最][后後]天|[说說证證聪聰]明天|[后後]天性|[一这這]周一次|过去年",
    links="的",
    every="每",
    counted="[A-Z]+的?[前后後][一两]天|[个個]WEEKDAY",
)

JAPANESE = DateWords(
    is_spaced=False,
    offsets="""一昨日 おととい, 昨日 きのう 昨夜 昨晩, 今日 本日 今夜 今晩 今朝, 明日 あした,
        明後日 あさって""",
    weekdays=",".join(f"{day}曜日 {day}曜" for day in "月火水木金土日"),
    units="日, 週 週間, 週末, 月 ヶ月 か月 カ月 ヵ月, 年",
    which="先 昨 去 前の この前の, 今 この, 来 次の, 今度の",
    numbers=_NUMBERS,
    phrases=(
        "{offset}",
        "(?:(?=[こ前次]|今度){which})?{weekday}",
        "(?P<further>再|先(?=[先々]))?{which}{unit}(?!曜)",
        "{which}(?=月){unit}の?{day_count}日",
        "{which}(?=月){unit}(?P<end>末)",
        "{amount} ?(?!月){units}(?:(?P<ahead>後)|(?P<ago>前))",
        *_CALENDAR,
    ),
    idioms="今日は(?=[、。！!]|$)|今日では",
    links="の",
    every="毎|隔週",
    counted="[A-Z]+の(?:前日|翌日|[前次]の日)|(?:最終|最後の|第.)WEEKDAY",
)

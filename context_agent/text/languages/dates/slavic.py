"""Dates in Polish and Russian."""

from context_agent.text.languages.dates.words import DateWords

POLISH = DateWords(
    offsets="przedwczoraj, wczoraj, dziś dzisiaj, jutro jutra, pojutrze",
    weekdays="""poniedziałek poniedziałku, wtorek wtorku, środa środę środy, czwartek czwartku,
        piątek piątku, sobota sobotę soboty, niedziela niedzielę niedzieli""",
    months="""styczeń stycznia styczniu, luty lutego lutym, marzec marca marcu,
        kwiecień kwietnia kwietniu, maj maja maju, czerwiec czerwca czerwcu, lipiec lipca lipcu,
        sierpień sierpnia sierpniu, wrzesień września wrześniu,
        październik października październiku, listopad listopada listopadzie,
        grudzień grudnia grudniu""",
    short_months="sty, lut, mar, kwi, , cze, lip, sie, wrz, paź, lis, gru",
    units="dzień, tydzień tygodniu tygodnia, weekend, miesiąc miesiącu miesiąca, rok roku",
    plural_units="dni, tygodnie tygodni, , miesiące miesięcy, lata lat",
    which="""zeszły zeszłym zeszłą zeszłego zeszłej ubiegły ubiegłym ubiegłą ubiegłego ostatni
        ostatnią, ten tym tę tego, przyszły przyszłym przyszłą przyszłego przyszłej następny
        następnym następną, najbliższy najbliższą""",
    numbers="jeden, dwa dwie, trzy, cztery, pięć, sześć, siedem, osiem, dziewięć, dziesięć",
    phrases=(
        "{which} {unit}",
        "(?P<end>koniec|konca) (?:{unit}|{month})",
        "(?P<ahead>za) (?:{amount} )?{units}",
        "(?:{amount} {units}|{unit}) (?P<ago>temu)",
        "{day} {month}(?: {year})?",
        "{day} {any_month} {year}",
        "we? (?P<words>{month})",
    ),
    idioms="(?:w|we) (?:soboty|srody|niedziele i)|wielki piatek",
    links="w|we|dnia",
    every=r"kazd\w+|co",
    lead="we?|do",
    counted=r"""{units} (?:przed|po) [A-Z]+|(?:pierwsz|drug|trzec|czwart)\w+ WEEKDAY
        |[A-Z]+ (?:{month}|miesiaca)""",
)

RUSSIAN = DateWords(
    offsets="позавчера, вчера, сегодня, завтра, послезавтра",
    weekdays="""понедельник понедельника понедельнику, вторник вторника вторнику, среду,
        четверг четверга четвергу, пятница пятницу пятницы пятнице,
        суббота субботу субботы субботе, воскресенье воскресенья воскресенью""",
    short_weekdays=", , среда среды среде",
    months="""январь января январе, февраль февраля феврале, март марта марте,
        апрель апреля апреле, май мая мае, июнь июня июне, июль июля июле,
        август августа августе, сентябрь сентября сентябре, октябрь октября октябре,
        ноябрь ноября ноябре, декабрь декабря декабре""",
    short_months="янв, фев февр, мар, апр, , июн, июл, авг, сен сент, окт, ноя нояб, дек",
    units="""день, неделя неделе неделю недели, выходные выходных, месяц месяце месяца,
        год году года""",
    plural_units="дня дней, недель, , месяцев, лет",
    which="""прошлый прошлая прошлой прошлую прошлом прошлое прошлые прошлых прошлого,
        этот эта этой эту этом это эти этих этого, следующий следующая следующей следующую
        следующем следующее следующие следующих следующего будущей будущем,
        ближайший ближайшую ближайшее ближайшие""",
    numbers="один одну, два две, три, четыре, пять, шесть, семь, восемь, девять, десять",
    phrases=(
        r"(?:до|к) (?P<words>{short_weekday})(?! [а-я]{4})",
        "{which} {unit}",
        "(?:на|в) (?=выходны){unit}",
        "(?P<end>конц[аеу]) (?:{unit}|{month})",
        "(?P<ahead>через) (?:{amount} )?{units}",
        "(?:{amount} {units}|{unit}) (?P<ago>назад)",
        "последни[ех] {amount} {units}(?P<span_back>)",
        r"{day}(?:-?го|-?е)?(?:(?: ?- ?| по ){last_day})? {any_month}(?:\.? {year})?",
        "в (?P<words>{month})",
    ),
    idioms=r"на сегодняшний день|\w+(?<!эт)(?<!прошл)(?<!следующ)ую среду|среду (?:разработки|для)",
    links="в|во|на",
    every=r"кажд\w+",
    lead="во?|до|к",
    counted=r"{units} (?:до|после|перед) [A-Z]+|(?:перв|втор|трет|последн)\w+ WEEKDAY",
)

"""Dates in English, German and Dutch."""

from context_agent.text.languages import english
from context_agent.text.languages.dates.words import DateWords

_ORDINAL = "(?:st|nd|rd|th)"
_NO_NOUN = (
    r"(?= ?(?:[^\w\s/%-]|\n|$)| (?:at|and|or|to|in|for|with|from|but|so|i|we|is|please|after)\b)"
)


ENGLISH = DateWords(
    offsets="""the_day_before_yesterday day_before_yesterday, yesterday last_night,
        today tonight this_morning this_afternoon this_evening, tomorrow tmrw tommorow tomorow,
        the_day_after_tomorrow day_after_tomorrow""",
    weekdays=english.WEEKDAYS.replace(" ", ","),
    short_weekdays="mon, tue tues, wed, thu thur thurs, fri, sat, sun",
    months=english.MONTHS.replace(" ", ","),
    short_months="jan, feb, mar, apr, , jun, jul, aug, sep sept, oct, nov, dec",
    seasons="spring, summer, autumn fall, winter",
    units="day, week, weekend, month, year",
    plural_units="days, weeks, , months, years, fortnight fortnights",
    which="last this_past, this, next, this_coming coming upcoming",
    numbers="one a an, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve",
    phrases=(
        rf"(?:{{which}}|(?<=\bon)|(?<=\bby)|(?<=\bdue)|(?<=\buntil)) {{short_weekday}}{_NO_NOUN}",
        r"{short_weekday}(?=\.?,? (?:\d\d?\w{0,2} [a-z]{3}|[a-z]{3,9} \d))(?P<part>)",
        r"{which} (?<!\bin the last ){unit}(?! of\b)",
        r"(?:at|over|on|for) (?P<words>the (?=weekend){unit})(?! of\b)",
        "(?:the )?(?P<end>end) of (?:the|{which}) {unit}",
        "(?:the )?(?P<end>end) of {month}(?:,? {year})?",
        "the {unit} after (?P<after_next>next)",
        "(?P<ahead>in) {amount} {units}(?:'? time)?(?! (?:of|from|after)\\b)",
        "{amount} {units} (?P<ahead>from) (?:now|today)",
        "{amount} {units} (?P<ago>ago)",
        r"(?:last|past) (?:{amount} |(?<=past )|(?<=\bin the last )){units}"
        r"(?P<span_back>)(?! of\b)",
        "(?:next|coming) {amount} {units}(?P<span_ahead>)",
        rf"(?:the )?{{day}}{_ORDINAL}?(?:(?: ?- ?| to ){{last_day}}{_ORDINAL}?)?"
        r"(?: of |[ -])?{any_month}(?:\.?(?:, ?|[ -]){year})?",
        rf"{{any_month}}\.? (?:the )?{{day}}{_ORDINAL}?(?: ?- ?{{last_day}}{_ORDINAL}?)?"
        r"(?:(?:, ?| ){year})?",
        r"(?:{any_month}\.?|{season}),? (?:of )?{year}",
        r"{which} (?:{month}|{season})(?! \d\d?\b)",
        r"(?:in|of|during|since|from|until|by|before|early|late|mid)[ -](?P<words>{month})(?!'s)",
        r"(?:in|of|during|since|from|early|late|mid)[ -](?P<words>{year})",
        rf"(?:on|by|until|due|for|to) (?P<words>the {{day}}{_ORDINAL}){_NO_NOUN}",
        rf"the {{day}}{_ORDINAL} of {{which}} (?=month){{unit}}",
        rf"(?:on|by|until|due) (?P<words>{{either}}/{{other}}){_NO_NOUN}",
    ),
    idioms=r"""(?:black|good|cyber|easter|palm|ash|casual|super) \w+day|sunday (?:school|roast|best)
        |(?:usa|psychology) today|no tomorrow|today's (?:world|society|age|market|economy)
        |(?<!in )(?<!over )(?<!for )(?<!during )(?:the|my|our|his|her|their|your) (?:last|next)
        [ ](?:day|night|week|weekend|month|year)(?!')
        |(?:a|one|that|any|some|typical|following|previous|first|second|third) (?:mon|tues|wednes
        |thurs|fri|satur|sun)day(?! (?:is|works|at)\b)
        |\w+day (?:mornings|afternoons|evenings|nights)
        |\d+ may (?:be|have|not|also|seem|need|take|get|help|cause|work|require|still|well)
        |this may|this march (?:is|was)|(?:once|twice|times|hours) in (?:a|one) \w+
        |in (?:a|one) day|(?:mr|mrs|ms|miss|dr)\.? \w+day""",
    links="of|on|the|in",
    every="(?:every|each)(?: other)?|weekly",
    lead="(?:due )?(?:by|on)|due",
    counted=r"""(?:{units}|{weekday}|night|eve|morning|evening) (?:before|after)(?: the)? [A-Z]+
        |the DATE (?:before|after)|(?:the|my|our) WEEKDAY|WEEKDAY(?:'s| after next| before last)
        |[A-Z]+ of (?:{month}|the month)|(?:the|last|final|fourth) WEEKDAY in {month}
        |the DATE in {month}|{weekday} (?:of|in) DATE|[A-Z]+ (?:week|fortnight)
        |{units} from [A-Z]+|(?:not|except)(?: on)? [A-Z]+
        |(?<!for ){amount} (?:weeks?|fortnight)(?: on)? [A-Z]+""",
)

GERMAN = DateWords(
    offsets="""vorgestern, gestern gestern_morgen, heute heute_morgen, morgen,
        übermorgen uebermorgen""",
    weekdays="""montag montagabend montagmorgen, dienstag dienstagabend dienstagmorgen,
        mittwoch mittwochabend mittwochmorgen, donnerstag donnerstagabend donnerstagmorgen,
        freitag freitagabend freitagmorgen, samstag sonnabend samstagabend samstagmorgen,
        sonntag sonntagabend sonntagmorgen""",
    months="""januar jänner, februar, märz maerz, april, mai, juni, juli, august, september,
        oktober, november, dezember""",
    short_months="jan, feb, mär mrz, apr, , jun, jul, aug, sep sept, okt, nov, dez",
    units="tag, woche, wochenende, monat monats, jahr jahres",
    plural_units="tagen tage, wochen, , monaten monate, jahren jahre",
    which="""letzte letzten letzter letztes letztem vergangene vergangenen vergangener vergangenes
        vorige vorigen voriger voriges, diese diesen dieser dieses diesem,
        nächste nächsten nächster nächstes nächstem naechste naechsten,
        kommende kommenden kommender kommendes""",
    numbers="einem einer, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf",
    phrases=(
        "{which} {unit}",
        "am (?=wochenende){unit}",
        r"(?P<after_next>ubernachste[nrs]?) {unit}",
        "(?P<end>ende) (?:(?:des|der|{which}) {unit}|{month})",
        "(?P<ahead>in) {amount} {units}",
        "(?P<ago>vor) {amount} {units}",
        "letzten {amount} {units}(?P<span_back>)",
        r"{day}\.?(?:(?: ?- ?| bis ){last_day}\.)? ?{any_month}(?:\.? {year})?",
        "(?:im|seit|ab|bis|anfang|mitte) (?P<words>{month})",
        r"(?:am|bis|zum|den|ab|vom) (?P<words>{day}\.{month_number}\.{short_year}?)(?!\d)",
    ),
    idioms=r"""(?:guten|am|jeden|den|der|dem|einen|eines|ein|diesen|nachsten|fruhen|schonen|zum
        |\w+tag|mittwoch) morgen|morgen,? (?:zusammen|allerseits)|heute noch so
        |(?:herrn?|frau) \w+tag""",
    links="am|den|dem|der|im",
    every="jede[nmrs]?|immer|wochentlich",
    lead="am|bis(?: zum)?",
    counted=r"""(?:{units}|{weekday}|abend) (?:vor|nach)(?: dem)? [A-Z]+|{weekday} im DATE
        |[A-Z]+ (?:im|des) (?:{month}|monats?)
        |(?:erste|zweite|dritte|vierte|ubernachste)[nr]? WEEKDAY""",
)

DUTCH = DateWords(
    offsets="""eergisteren, gisteren gisteravond gisterochtend gistermiddag,
        vandaag vanavond vanochtend vanmorgen vanmiddag,
        morgen morgenochtend morgenvroeg morgenmiddag morgenavond, overmorgen""",
    weekdays="""maandag maandagochtend maandagavond, dinsdag dinsdagochtend dinsdagavond,
        woensdag woensdagochtend woensdagavond, donderdag donderdagochtend donderdagavond,
        vrijdag vrijdagochtend vrijdagavond, zaterdag zaterdagochtend zaterdagavond,
        zondag zondagochtend zondagavond""",
    months="""januari, februari, maart, april, mei, juni, juli, augustus, september, oktober,
        november, december""",
    short_months="jan, feb, mrt, apr, , jun, jul, aug, sep sept, okt, nov, dec",
    units="dag, week, weekend weekeinde, maand, jaar",
    plural_units="dagen, weken, , maanden, jaren",
    which="vorige vorig afgelopen, deze dit, volgende volgend, komende komend aanstaande",
    numbers="een, twee, drie, vier, vijf, zes, zeven, acht, negen, tien, elf, twaalf",
    phrases=(
        "{which} {unit}",
        "(?P<end>einde?) (?:van )?(?:(?:de|het|{which}) {unit}|{month})",
        "(?P<ahead>over) (?![0-9]+ week){amount} {units}",
        "{amount} {units} (?P<ago>geleden)",
        r"{day} {any_month}(?:\.? {year})?",
        "(?:in|sinds|begin|half) (?P<words>{month})",
    ),
    idioms="(?:goede|goeie|de|elke|iedere|die|volgende) morgen|vandaag de dag",
    links="op|van|de|in",
    every="elke?|iedere?|wekelijks",
    lead="op|uiterlijk",
    counted=r"""(?:de|een) (?:{unit}|{weekday}|avond) (?:voor|na) [A-Z]+
        |(?:eerste|tweede|derde|vierde|laatste) WEEKDAY""",
)

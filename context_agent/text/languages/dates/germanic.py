"""Dates in English, German and Dutch."""

from context_agent.text.languages import english
from context_agent.text.languages.dates.words import DateWords

_ORDINAL = "(?:st|nd|rd|th)"
_NO_NOUN = (
    r"(?= ?(?:[^\w\s/%-]|\n|$)| (?:at|and|or|to|in|for|with|from|but|so|i|we|is|please|after)\b)"
)

_IRREGULAR = "met|made|told|bought|left|found|sent|paid|won|lost|spent|heard"
"""Past forms that are participles too."""
_PARTICIPLE = rf"(?:{_IRREGULAR}|\w{{2,}}[^e\W]ed)"
_MOVED = r"\w*ge(?:gangen|fahren|kommen|wesen|flogen|laufen|worden|blieben|storben|zogen|fallen)"

ENGLISH = DateWords(
    capitalises_weekdays=True,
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
    numbers="""one a an, two a_couple_of a_couple couple_of, three, four, five, six, seven, eight,
        nine, ten, eleven, twelve""",
    few="a_few few several",
    phrases=(
        "{offset}",
        "(?:{which} )?{weekday}",
        rf"(?:{{which}}|(?<=\bon)|(?<=\bby)|(?<=\bdue)|(?<=\buntil)) {{short_weekday}}{_NO_NOUN}",
        r"{short_weekday}(?=\.?,? (?:\d\d?\w{0,2} [a-z]{3}|[a-z]{3,9} \d))(?P<part>)",
        r"{which} (?<!\bin the last ){unit}(?! of\b)",
        r"(?:at|over|on|for) (?P<words>the (?=weekend){unit})(?! of\b)",
        "(?:the )?(?P<end>end) of (?:the|{which}) {unit}",
        "(?:the )?(?P<end>end) of {month}(?:,? {year})?",
        "the {unit} after (?P<after_next>next)",
        "(?P<ahead>in) {amount} {units}(?:'? time)?(?! of\\b)",
        "{amount} {units} (?P<ahead>from) (?:now|today)",
        "{amount} {units} (?P<later>from|after) (?:{offset}|{weekday})",
        "{amount} {units} (?P<sooner>before) (?:{offset}|{weekday})",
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
        |\w+day (?:mornings|afternoons|evenings|nights|of (?:each|every|the month))
        |\d+ may (?:be|have|not|also|seem|need|take|get|help|cause|work|require|still|well)
        |this may|this march (?:is|was)|(?:once|twice|times|hours) in (?:a|one) \w+
        |(?:mr|mrs|ms|miss|dr)\.? \w+day""",
    links="of|on|the|in",
    lead="(?:due )?(?:by|on)|due",
    range_link="to|until|till|through",
    unsure=r"""(?:(?:to|pay)?day|night)s?(?: off)?(?: is| are|'s|:)(?: on)? WEEKDAY
        |WEEKDAY(?: is|'s) (?:\w+ ){0,2}(?:day|night)
        |(?:paid|pay|pays|payday|salary|wages?|pension|mortgage|monthly)(?: \w+){0,3} DAY
        |(?:WEEKDAY|DAY|DATE),? (?:of )?(?:every|each) (?:other )?{unit}
        |(?:{units}|{weekday}|night|eve|morning|evening) (?:before|after)(?: the)? [A-Z]+
        |the (?:WEEKDAY|DATE) (?:before|after)|WEEKDAY (?:after next|before last)
        |(?:WEEKDAY|DATE) of (?:{month}|the month)|(?:the|last|final|fourth) WEEKDAY in {month}
        |the DATE in {month}|{weekday} (?:of|in) DATE
        |(?:WEEKDAY|DATE) (?:week|fortnight)|{amount} (?:weeks?|fortnight)(?: on)? WEEKDAY
        |(?<!for ){amount} (?:weeks?|fortnight)(?: on| from)? DATE
        |(?:the|my|our|that|your) \w+ from WEEKDAY""",
    dated="from|dated|issued(?: on)?",
    every="every|each|weekly|usually|always|most",
    birthday=r"(?:birthday|bday|anniversary|born)(?! (?:party|dinner|lunch|cake|gift|present))",
    past=rf"""did(?:n't)?(?: \w+){{0,2}} (?:do|have|get|need|plan)|was|were|did|had
        |(?:was|were|did)n't
        |went|came|saw|got|took|said|ate|ran|gave|spoke|wrote|flew|drove|began|felt|slept|broke|fell
        |been|(?<!\ba )(?<!\ban )(?<!\bthe )(?<!\bmy )(?<!\bour ){_PARTICIPLE}""",
    not_past=rf"""(?:is|are|am|be|gets?|\w+'(?:m|re)|(?:it|that|he|she|there|what|who)'s)
        (?: (?:\w+ly|not|all|also|now|being|getting))*(?: {_PARTICIPLE})?
        |(?<!was )(?<!were )(?:getting|being) {_PARTICIPLE}|(?:have|has|\w+'ve|\w+'s) got
        (?: (?:an?|my|the|our)(?: \w+){{1,3}} {_PARTICIPLE})?
        |(?:have|has|having) (?:an?|my|the|our)(?: (?!who|that|i\b)\w+){{1,3}} {_PARTICIPLE}
        |will|\w+'ll|won't|shall|going to|gonna
        |(?:have|has)(?! been|(?: just| already)? {_PARTICIPLE})
        |needs?|must|should|do|does|can|let's|remind|due|starts|plan
        |(?:decided|agreed|promised|planned|offered|arranged|meant|supposed) to|booked(?=:)""",
    looks_ahead=r"""(?:re)?(?:booked|scheduled|arranged)|reserved|ordered|invited|planned|registered
        |signed up|confirmed|cancell?ed|postponed|promised|asked|said|told|heard|learned|forgot
        |reminded|mentioned|announced|found out|(?:was|were) (?:going|hoping|thinking|planning)
        |starting|beginning|effective
        |got (?:an?|the|my|our|some|us|\w+s)|(?:tickets?|invit\w+|seats?) to
        |(?<!went )(?<!out )(?:for|about) (?!(?:\w+ )?(?:hours?|minutes|lunch|dinner|coffee)\b)\w+
        |(?<!went )(?<!talked )(?<!spoke )(?<!drove )(?<!flew )(?<!came )(?<!back )(?<!been )
        to (?!(?:the|an?|my|our|his|her|him|them|me|us)\b)\w+
        |(?<=\w )(?<!did )(?<!was )(?<!were )(?<!had )(?:i|we|he|she|they)(?= .*[A-Z])
        |(?:was|been|got) moved""",
    clause_break="and|but|because|so|which|that|as",
    until="for|to|until|till|by|before|due",
    since="since",
    common="the a and is i to of in it you my we that was have with for on",
)

GERMAN = DateWords(
    capitalises_weekdays=True,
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
    few="ein_paar einigen wenigen",
    phrases=(
        "{offset}",
        "(?:{which} )?{weekday}",
        "{which} {unit}",
        "am (?=wochenende){unit}",
        r"(?P<after_next>ubernachste[nrs]?) {unit}",
        "(?P<end>ende) (?:(?:des|der|{which}) {unit}|{month})",
        "(?P<ahead>in) {amount} {units}",
        "(?P<ago>vor) {amount} {units}",
        "letzten {amount} {units}(?P<span_back>)",
        r"{day}\.?(?:(?: ?- ?| bis ){last_day}\.)? ?{any_month}(?:\.? {year})?",
        "{month} {year}",
        "(?:im|seit|ab|bis|anfang|mitte) (?P<words>{month})",
        r"(?:am|bis|zum|den|ab|vom) (?P<words>{day}\.{month_number}\.{short_year}?)(?!\d)",
    ),
    idioms=r"""(?:guten|am|jeden|den|der|dem|einen|eines|ein|diesen|nachsten|fruhen|schonen|zum
        |\w+tag|mittwoch) morgen|morgen,? (?:zusammen|allerseits)|heute noch so
        |(?:herrn?|frau) \w+tag""",
    links="am|den|dem|der|im",
    lead="am|bis(?: zum)?",
    range_link="bis(?: zum)?",
    unsure=r"""(?:\w*(?<!geburts)tag|heute) ist(?: der| am)? WEEKDAY
        |WEEKDAY ist (?:\w+ ){0,2}\w*(?<!geburts)tag|[A-Z]+ jede[nrs]? {unit}
        |(?:{units}|{weekday}|abend) (?:vor|nach)(?: dem)? [A-Z]+
        |(?:WEEKDAY|DATE) (?:im|des) (?:{month}|monats?)|{weekday} im DATE
        |(?:erste|zweite|dritte|vierte|ubernachste)[nr]? WEEKDAY""",
    dated="vom|von",
    every="jede[nmrs]?|immer|wochentlich",
    birthday="geburtstag|hochzeitstag|geboren",
    past=r"""war(?:st|en|t)?|hatte(?:st|n)?|wurden?|ging|kam|gab
        |\w*ge\w{3,}(?:t|en)(?= ?(?:[.!?,]|$))
        |besprochen|passiert""",
    not_past=rf"""wird|werden?|wirst|muss|mussen|soll|will|lasse
        |(?:ist|sind|bin|bist|bleibt)(?![^,]*\b(?:{_MOVED}|passiert))""",
    looks_ahead=r"""fur|gebucht|reserviert|bestellt|eingeladen|geplant|angemeldet|\w*gesagt|termin
        |beschlossen|entschieden|ab""",
    clause_break="und|aber|weil|denn",
    until="bis|bis zum|fur|auf|auf den",
    since="seit|seit dem",
    common="der die das und ist ich nicht ein eine wir mit zu es bin habe was",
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
    few="een_paar enkele",
    phrases=(
        "{offset}",
        "(?:{which} )?{weekday}",
        "{which} {unit}",
        "(?P<end>einde?) (?:van )?(?:(?:de|het|{which}) {unit}|{month})",
        "(?P<ahead>over) {amount} {units}",
        "{amount} {units} (?P<ago>geleden)",
        r"{day} {any_month}(?:\.? {year})?",
        "{month} {year}",
        "(?:in|sinds|begin|half) (?P<words>{month})",
    ),
    idioms="(?:goede|goeie|de|elke|iedere|die|volgende) morgen|vandaag de dag",
    links="op|van|de|in",
    lead="op|uiterlijk",
    range_link="tot(?: en met)?|t/m",
    unsure=r"""\w*(?<!verjaar)dag is(?: op)? WEEKDAY|WEEKDAY is (?:\w+ ){0,2}\w*(?<!verjaar)dag
        |(?:de|een) (?:{unit}|{weekday}|avond) (?:voor|na) [A-Z]+|[A-Z]+ elke {unit}
        |(?:eerste|tweede|derde|vierde|laatste) WEEKDAY""",
    dated="van",
    every="elke?|iedere?|altijd|wekelijks",
    birthday="verjaardag|jarig|geboren",
    past=r"was|waren|had|hadden|ging|gingen|deed|kwam|\w*ge\w{3,}(?:[dt]|en)(?= ?(?:[.!?,]|$))",
    not_past=r"""zal|zullen|ga|gaat|gaan|moet|moeten|wordt?|worden
        |(?:is|ben|zijn|blijft)(?![^,]*ge(?:gaan|weest|komen|worden|bleven|vallen|beurd|storven))""",
    looks_ahead="""voor|geboekt|gereserveerd|besteld|uitgenodigd|gepland|gezegd|afspraak|besloten
        |vanaf""",
    clause_break="en|maar|omdat|want",
    until="tot|voor|naar|uiterlijk",
    since="sinds",
    shared="over [0-9]+ week",
    common="de het een en ik niet van dat we met op heb ben is",
)

"""Dates in Spanish, French, Italian and Portuguese."""

from context_agent.text.languages.dates.words import DateWords

_RELATIVE = "{weekday} {which}", "{which} {unit}", "{unit} {which}"

SPANISH = DateWords(
    offsets="""anteayer antes_de_ayer antier, ayer anoche, hoy esta_mañana esta_tarde esta_noche,
        mañana, pasado_mañana""",
    weekdays="lunes, martes, miércoles, jueves, viernes, sábado, domingo",
    months="""enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre setiembre,
        octubre, noviembre, diciembre""",
    short_months="ene, feb, , abr, , jun, jul, , sep sept, oct, nov, dic",
    units="día, semana, fin_de_semana finde, mes, año",
    plural_units="días, semanas, , meses, años",
    which="pasado pasada, este esta, próximo próxima que_viene, ",
    numbers="un una, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce",
    phrases=(
        *_RELATIVE,
        "(?P<end>fin|finales) de (?:(?=mes|ano){unit}|{month})",
        "(?P<ahead>en|dentro de) {amount} {units}",
        "(?P<ago>hace) {amount} {units}",
        "ultim[oa]s {amount} {units}(?P<span_back>)",
        "(?:{day}(?: al {last_day})?) (?:de )?{any_month}(?: (?:del? )?{year})?",
        "{month} del? {year}",
        "(?:en|desde|hasta) (?P<words>{month})",
        r"(?:el|del|al) (?P<words>{day}/{month_number})(?! de\b)",
    ),
    idioms=r"""(?:la|una|cada|media|buena|aquella|misma|otra) manana|hoy en dia|hoy por hoy
        |viernes santo""",
    lead="(?:para |hasta )?el|antes del",
    counted=r"""(?:{units}|{weekday}) (?:antes|despues) del? [A-Z]+|[A-Z]+ en (?:ocho|quince)
        |(?:primer|segundo|tercer|cuarto|ultimo) WEEKDAY""",
    links="el|de|del|de la|la|dia",
    every="cada|los",
)

FRENCH = DateWords(
    offsets="""avant-hier avant_hier, hier, aujourd'hui ce_matin ce_soir cet_après-midi, demain,
        après-demain après_demain""",
    weekdays="lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche",
    months="""janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre,
        novembre, décembre""",
    short_months="janv, févr fév, , avr, , , juil, , sept, oct, nov, déc",
    units="jour, semaine, week-end weekend, mois, an année",
    plural_units="jours, semaines, , , ans années",
    which="dernier dernière passé passée, ce cette, prochain prochaine, qui_vient",
    numbers="un une, deux, trois, quatre, cinq, six, sept, huit, neuf, dix, onze, douze",
    phrases=(
        *_RELATIVE,
        "(?P<end>fin) (?:(?:du |de la |de l'){unit}|{month})",
        "(?P<ahead>dans|d'ici) {amount} {units}",
        "(?P<ago>il y a) {amount} {units}",
        "{amount} (?:derniers|dernieres) {units}(?P<span_back>)",
        r"{day}(?:er)?(?: au {last_day})? {any_month}(?:\.? {year})?",
        "(?:en|depuis|debut) (?P<words>{month})",
        r"(?:le|du|au) (?P<words>{day}/{month_number})(?! d[eu]\b)",
    ),
    idioms=r"""mardi gras|vendredi saint|(?:le|du|au) (?:lundi|mardi|mercredi|jeudi|vendredi|samedi
        |dimanche)(?! (?:\d|prochain|dernier|de la))|dernier(?:e)? (?:semaine|mois|annee) d[eu]""",
    links="le|de|de la|du|la|l'",
    every="chaque|tous les|toutes les",
    lead="(?:avant |d'ici )?le|d'ici",
    counted=r"""(?:(?:{units}|{weekday}) (?:avant|apres)|(?:veille|lendemain) d[eu])(?: le)? [A-Z]+
        |(?:premier|deuxieme|troisieme|quatrieme) WEEKDAY|[A-Z]+ en (?:huit|quinze)
        |[A-Z]+ (?:de |d'|du )(?:{month}|mois)""",
    shared="hier",
    common="le|la|les|et|est|j|ai|il|nous|vous|que|qu|un|une|pas|avec|suis|soir|matin|fait|au",
)

ITALIAN = DateWords(
    offsets="""l'altro_ieri altroieri avantieri, ieri, oggi stasera stamattina stamani stanotte,
        domani domattina, dopodomani""",
    weekdays="lunedì, martedì, mercoledì, giovedì, venerdì, sabato, domenica",
    months="""gennaio, febbraio, marzo, aprile, maggio, giugno, luglio, agosto, settembre, ottobre,
        novembre, dicembre""",
    short_months="gen, feb, mar, apr, mag, giu, lug, , , ott, nov, dic",
    units="giorno, settimana, fine_settimana weekend, mese, anno",
    plural_units="giorni, settimane, , mesi, anni",
    which="scorso scorsa passato passata, questo questa, prossimo prossima, ",
    numbers="un una, due, tre, quattro, cinque, sei, sette, otto, nove, dieci",
    phrases=(
        *_RELATIVE,
        "(?P<end>fine) (?:(?:del |dell')?(?=mese|anno){unit}|{month})",
        "(?P<ahead>tra|fra|entro) {amount} {units}",
        "{amount} {units} (?P<ago>fa)",
        "ultim[ie] {amount} {units}(?P<span_back>)",
        "{day}[°º]?(?: al {last_day})? {month}(?: {year})?",
        "{day} {any_month} {year}",
        "{month} del {year}",
        "(?:a|ad|in|da|entro) (?P<words>{month})",
        r"(?:il|dal|al) (?P<words>{day}/{month_number})(?! d(?:i|el)\b)",
    ),
    idioms=r"""al giorno d'oggi|(?:il|la|di) (?:lunedi|martedi|mercoledi|giovedi|venerdi|sabato
        |domenica)(?! (?:\d|prossim|scors|della))""",
    links="il|di|della|del|la|l'",
    every="ogni|tutti i|tutte le",
    lead="(?:entro )?il|entro",
    counted=r"""(?:{units}|{weekday}) (?:prima|dopo)(?: di| del| il)? [A-Z]+
        |(?:prim|second|terz|quart|ultim)[oa] WEEKDAY""",
)

PORTUGUESE = DateWords(
    offsets="""anteontem antes_de_ontem, ontem, hoje esta_manhã esta_tarde esta_noite, amanhã,
        depois_de_amanhã""",
    weekdays="""segunda-feira segunda_feira, terça-feira terça_feira terça,
        quarta-feira quarta_feira, quinta-feira quinta_feira, sexta-feira sexta_feira, sábado,
        domingo""",
    short_weekdays="segunda, , quarta, quinta, sexta",
    months="""janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro,
        novembro, dezembro""",
    short_months="jan, fev, mar, abr, mai, jun, jul, ago, set, out, nov, dez",
    units="dia, semana, fim_de_semana final_de_semana, mês, ano",
    plural_units="dias, semanas, , meses, anos",
    which="passado passada, este esta neste nesta nesse nessa, próximo próxima que_vem, ",
    numbers="um uma, dois duas, três, quatro, cinco, seis, sete, oito, nove, dez, onze, doze",
    phrases=(
        *_RELATIVE,
        # Without "feira", these are also "second", "fourth" and so on, which a noun follows.
        r"(?:{which}|(?<=\bna)|(?<=\bate)) {short_weekday}(?= ?(?:[.,!?]|$)| (?:as?|de|eu|com)\b)",
        "{short_weekday} (?=passada|que vem){which}",
        "(?P<end>fim|final) (?:do {unit}|de {month})",
        "(?P<ahead>em|daqui a|dentro de) {amount} {units}",
        "(?P<ago>ha|faz) {amount} {units}",
        "{amount} {units} (?P<ago>atras)",
        "ultim[oa]s {amount} {units}(?P<span_back>)",
        r"{day}[°º]?(?: a {last_day})? de {any_month}(?:\.? de {year})?",
        "{month} de {year}",
        "(?:em|desde|ate) (?P<words>{month})",
        "dia (?P<words>{day}/{month_number})",
    ),
    idioms="hoje em dia|sexta-feira santa",
    links="na|no|de|da|do|dia",
    every="cada|tod[oa]s?",
    lead="na|no(?: dia)?|em|ate(?: [ao])?",
    counted=r"""(?:{units}|{weekday}) (?:antes|depois) d[eoa] [A-Z]+
        |(?:primeir|segund|terceir|ultim)[oa] WEEKDAY""",
)

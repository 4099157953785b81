"""Dates in Spanish, French, Italian and Portuguese."""

from context_agent.text.languages.dates.words import DateWords

_RELATIVE = (
    "{offset}",
    "(?:{which} )?{weekday}",
    "{weekday} {which}",
    "{which} {unit}",
    "{unit} {which}",
)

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
    numbers="""un una, dos un_par_de, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once,
        doce""",
    few="unos unas unos_pocos",
    phrases=(
        *_RELATIVE,
        "(?P<end>fin|finales) de (?:(?=mes|ano){unit}|{month})",
        "(?P<ahead>en|dentro de) {amount} {units}",
        "(?P<ago>hace) {amount} {units}",
        "ultim[oa]s {amount} {units}(?P<span_back>)",
        "(?:{day}(?: al {last_day})?) (?:de )?{any_month}(?: (?:del? )?{year})?",
        "{month} (?:del? )?{year}",
        "(?:en|desde|hasta) (?P<words>{month})",
        r"(?:el|del|al) (?P<words>{day}/{month_number})(?! de\b)",
    ),
    idioms=r"""(?:la|una|cada|media|buena|aquella|misma|otra) manana|hoy en dia|hoy por hoy
        |(?:santo|llama|llamo|don|senor) domingo|viernes santo
        |(?<!el )(?<!este )domingo (?:es mi|me|dijo|y yo)""",
    lead="(?:para |hasta )?el|antes del",
    range_link="al|hasta el",
    unsure=r"""(?:dia(?: \w+){1,3}|hoy) es(?: el)? WEEKDAY|WEEKDAY es (?:mi|el) dia
        |(?:{units}|{weekday}) (?:antes|despues) del? [A-Z]+|[A-Z]+ de cada {unit}
        |(?:primer|segundo|tercer|cuarto|ultimo) WEEKDAY|[A-Z]+ en (?:ocho|quince)""",
    dated="del?",
    links="el|de|del|de la|la|dia",
    every="cada|los|siempre",
    birthday="cumpleanos|cumple|aniversario|naci|nacio",
    past=r"""fui|fue|fuimos|fueron|era|estuv\w+|tuv\w+|hi[cz](?:e|o|imos)|dij\w+|paso|vi|comi|hable
        |hablamos|\w{2,}(?:aron|ieron|aste|iste|aba|abamos)|(?:he|ha|hemos) \w+[ai]do""",
    looks_ahead=r"para|del [A-Z]+|(?:reserv|invit|program|confirm|decid)\w+|dij\w+|dicho|cita",
    not_past="voy|vas?|vamos|tengo|tiene|tenemos|es|sera|hay",
    clause_break="y|pero|porque",
    until="para|para el|hasta|hasta el|al|antes del",
    since="desde|desde el",
    shared="domingo|martes|(?:en )?(?:julio|mayo)",
    common="el la los las que y en es por para mi un una de con tengo del",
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
    few="quelques",
    phrases=(
        *_RELATIVE,
        "(?P<end>fin) (?:(?:du |de la |de l'){unit}|{month})",
        "(?P<ahead>dans|d'ici) {amount} {units}",
        "(?P<ago>il y a) {amount} {units}",
        "{amount} (?:derniers|dernieres) {units}(?P<span_back>)",
        r"{day}(?:er)?(?: au {last_day})? {any_month}(?:\.? {year})?",
        "{month} {year}",
        "(?:en|depuis|debut) (?P<words>{month})",
        r"(?:le|du|au) (?P<words>{day}/{month_number})(?! d[eu]\b)",
    ),
    idioms=r"""mardi gras|vendredi saint|(?:le|du|au) (?:lundi|mardi|mercredi|jeudi|vendredi|samedi
        |dimanche)(?! (?:\d|prochain|dernier|de la))|dernier(?:e)? (?:semaine|mois|annee) d[eu]""",
    links="le|de|de la|du|la|l'",
    lead="(?:avant |d'ici )?le|d'ici",
    range_link="au|jusqu'au",
    unsure=r"""(?:jour(?: \w+){1,3},? (?:c')?est|on est|nous sommes) WEEKDAY|[A-Z]+ de chaque {unit}
        |(?:(?:{units}|{weekday}) (?:avant|apres)|(?:veille|lendemain) d[eu])(?: le)? [A-Z]+
        |(?:premier|deuxieme|troisieme|quatrieme) WEEKDAY|[A-Z]+ en (?:huit|quinze)
        |(?:WEEKDAY|DATE) (?:de |d'|du )(?:{month}|mois)""",
    dated="du|de",
    every="chaque|tous les|toutes les|toujours",
    birthday="anniversaire|nee?(?= le)",
    past=r"""etai(?:s|t|ent)|etions|avai(?:s|t|ent)|(?:ai|as|a|avons|avez|ont)(?:-\w+)?
        [ ](?:fait|dit|vu|eu|ete|pris|mis|\w{3,}(?P<accented>e))
        |(?:suis|est|sommes) (?:alle|venu|parti)e?s?""",
    looks_ahead=r"pour|de [A-Z]+|(?:reserv|invit|command|confirm|decid)e|dit|rendez-vous|rdv",
    not_past="vais|vas?|allons|dois|doit|faut|sera|serai|aura",
    clause_break="et|mais|parce|car",
    until="pour|pour le|avant|avant le|jusqu'a|jusqu'au|a|au|d'ici",
    since="depuis|depuis le",
    shared="hier",
    common="le la les et est je j ai il nous vous que qu un une pas avec suis soir matin fait au",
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
    numbers="un una, due un_paio_di, tre, quattro, cinque, sei, sette, otto, nove, dieci",
    few="qualche alcuni pochi",
    phrases=(
        *_RELATIVE,
        "(?P<end>fine) (?:(?:del |dell')?(?=mese|anno){unit}|{month})",
        "(?P<ahead>tra|fra|entro) {amount} {units}",
        "{amount} {units} (?P<ago>fa)",
        "ultim[ie] {amount} {units}(?P<span_back>)",
        "{day}[°º]?(?: al {last_day})? {month}(?: {year})?",
        "{day} {any_month} {year}",
        "{month} (?:del )?{year}",
        "(?:a|ad|in|da|entro) (?P<words>{month})",
        r"(?:il|dal|al) (?P<words>{day}/{month_number})(?! d(?:i|el)\b)",
    ),
    idioms=r"""al giorno d'oggi|(?:il|la|di) (?:lunedi|martedi|mercoledi|giovedi|venerdi|sabato
        |domenica)(?! (?:\d|prossim|scors|della))""",
    links="il|di|della|del|la|l'",
    lead="(?:entro )?il|entro",
    range_link="al|fino al",
    unsure=r"""(?:giorno(?: \w+){1,3}|oggi) e WEEKDAY|[A-Z]+ di ogni {unit}
        |(?:{units}|{weekday}) (?:prima|dopo)(?: di| del| il)? [A-Z]+
        |(?:prim|second|terz|quart|ultim)[oa] WEEKDAY""",
    dated="del|di",
    every="ogni|tutti i|tutte le|sempre",
    birthday="compleanno|anniversario|nat[oa]",
    past=r"""ero|era|erano|avev\w+|(?:ho|hai|ha|abbiamo|hanno)
        [ ](?:\w{2,}[aiu]to|fatto|detto|deciso|visto|preso)|(?:sono|siamo|e)
        [ ](?:(?:andat|stat|venut|arrivat|partit|tornat|uscit|nat|cadut)[oaie]|successo)""",
    looks_ahead=r"per|(?:prenot|invit|ordin|fiss|conferm)at[oaie]|detto|deciso|appuntamento",
    not_past="devo|deve|dobbiamo|vado|andro|sara|saro",
    clause_break="ma|perche",
    until="per|per il|entro|entro il|fino a|fino al|a|al",
    since="da|dal",
    shared="domenica",
    common="il la di che e sono ho un una per non con mi vado a",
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
    few="alguns algumas uns umas",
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
    lead="na|no(?: dia)?|em|ate(?: [ao])?",
    range_link="a|ate",
    unsure=r"""(?:dia(?: \w+){1,3}|hoje) e(?: n?[ao])? WEEKDAY|[A-Z]+ de cada {unit}
        |(?:{units}|{weekday}) (?:antes|depois) d[eoa] [A-Z]+
        |(?:primeir|segund|terceir|ultim)[oa] WEEKDAY""",
    dated="de|do dia",
    every="cada|tod[oa]s?|sempre",
    birthday="aniversario|nasci|nasceu",
    past=r"""fui|foi|fomos|foram|era|estive|esteve|tive|teve|fiz|fez|fizemos|disse|falamos
        |\w{3,}(?:ei|ou|aram|eram|ava)(?<!estou)""",
    looks_ahead=r"para|pra|de [A-Z]+|(?:reserv|convid|agend|confirm|marc|marqu|decid)\w+|disse",
    not_past="vou|vai|vamos|tenho|tem|temos|sera|preciso",
    clause_break="e|mas|porque",
    until="para|ate|ate a|ate o",
    since="desde",
    shared="domingo|(?:ate )?marco",
    common="o a os um uma nao que e em para com no na eu tenho vou meu minha de",
)

"""The words that note taking looks for, by language. Each entry is a regular expression.

They find requests that need no model, signs that more of the user's words should be kept, and signs
that a statement holds only for a time. In a language that is missing here, the model alone decides.
"""

from collections.abc import Mapping


def any_language(patterns: Mapping[str, str]) -> str:
    """One pattern for all languages. Where a script has spaces, it matches only whole words."""
    spaced = "|".join(p for name, p in patterns.items() if name not in ("chinese", "japanese"))
    unspaced = (patterns[name] for name in ("chinese", "japanese") if name in patterns)
    return "(?:" + "|".join([rf"(?<!\w)(?:{spaced})(?!\w)", *unspaced]) + ")"


SELF = {
    "english": "i|i['’]?m|my|we|our",
    "dutch": "ik|mijn",
    "french": r"je|j['’]\w+|mon|ma|mes",
    "german": "ich|meine?|wir",
    "italian": "io|mi[oa]",
    "polish": "mój|moj[ae]",
    "portuguese": "eu|meu|minha",
    "russian": "я|мо[йяи]|у меня",
    "spanish": "yo|mis?",
    "chinese": "我",
    "japanese": "私",
}
"""How a clause about the speaker starts."""

AND = {
    "english": "and",
    "dutch": "en",
    "french": "et",
    "german": "und",
    "italian": "e",
    "polish": "oraz",
    "russian": "и",
    "spanish": "y",
}

DENIAL = {
    "english": r"not?|never|\w+n['’]t|cannot",
    "dutch": "niet|geen|nooit",
    "french": "pas|jamais",
    "german": r"nicht|kein\w*|nie",
    "portuguese": "não|nunca",
    "russian": "не|нет",
    "chinese": "[不没沒]",
    "japanese": "ない|ません",
}
DOUBT = {"english": "or|if|unless", "french": "ou|si", "german": "oder|wenn", "spanish": "o"}
"""How a question starts that casts doubt on the statement before it."""

OPENERS = {
    "english": "oh|ok|okay|so|and|also|btw|by the way|fyi|hey|hi|hello|thanks|please|actually"
    "|anyway|just so you know|for the record|well(?=,)|yes(?=,)|yeah(?=,)|no(?=, (?:i|my)\\b)"
    "|sorry(?=,)|(?:important|update|(?:good |big |bad )?news|one more thing|correction|edit|ps"
    "|note)(?=:)",
    "dutch": "trouwens|oh ja",
    "french": "au fait|bonjour|salut",
    "german": "übrigens(?=[,:])|hallo|ach ja|wichtig(?=:)",
    "polish": "cześć|aha",
    "portuguese": "aliás|olá",
    "russian": "кстати|привет",
    "spanish": "por cierto|hola|oye|importante(?=:)",
}
"""What a sentence may start with, and say the same without."""

FILLERS = {"english": "now|actually|also|please|btw|lol", "german": "jetzt", "spanish": "ahora"}
"""What may stand anywhere in a sentence, which says the same without it."""

ADVERBS = "never always usually often rarely only still really just no longer mostly"
UNINFLECTED = "can cannot could will would shall should may might must was had did quit left"
INTENT = "i (?:still |really )?(?:need to|have to|have got to|must|should)|(?:user )?needs? to"
"""English only: between "I" and its verb; verbs with no -s; and how a todo is put."""

PERSONAL_PRONOUNS = {
    "english": "s?he|hi[ms]|hers?|they|them|theirs?",
    "dutch": "hij|zij|ze|hem|haar",
    "french": "ils?|elles?|lui",
    "german": "er|sie|ih[mnr]|ihre|seine?",
    "italian": "lei|loro",
    "polish": "ona|oni|jego|jej",
    "portuguese": "el[ea]s|ela|del[ea]",
    "russian": "он[аи]?|его|её|ее|их",
    "spanish": "él|ellas?|ellos",
    "chinese": "[他她]",
    "japanese": "彼",
}
OTHER_PRONOUNS = {
    "english": r"its?|those|these(?! days)|th(?:is|at)(?=\W*$|['’]s| is| was| one)"
    r"|there(?!['’]s| is| are| was| were)",
    "dutch": "daar",
    "french": "ça|cela|là-bas",
    "german": "dort|d(?:as|amit|avon|agegen)(?=\\W*$| ist| war)",
    "russian": "это|там",
    "spanish": "eso|allí|ahí",
    "chinese": "它|那里",
    "japanese": "それ|そこ",
}

FOR_A_WHILE = {
    "english": r"for now|for the (?:next|moment|time being|week(?:end)?|summer|winter)|temporarily"
    r"|for (?:a while|a bit)|(?<!not )(?:until|till)(?! (?:\d|i\b|we\b))"
    r"|just this once|this time|for lent"
    r"|(?:am|i['’]m|is|are) \w+ing .{0,40}for (?:an?|two|three|a few|\d+) (?:day|week|month)s?",
    "dutch": "voorlopig|tijdelijk",
    "french": "pour l['’]instant|pour le moment|temporairement|jusqu['’](?:à|au)",
    "german": "vorübergehend|vorerst|bis (?:zum|Ende|nächste[nm]?)|ausnahmsweise",
    "italian": "per ora|per il momento|temporaneamente|fino a",
    "polish": "na razie|tymczasowo|chwilowo",
    "portuguese": "por enquanto|temporariamente",
    "russian": "временно",
    "spanish": "por ahora|de momento|temporalmente|hasta el",
    "chinese": "暂时|暫時",
    "japanese": "しばらく|一時的",
}
THIS_PERIOD = {
    "english": "today|tonight|tomorrow|right now"
    "|this (?:morning|afternoon|evening|week(?:end)?|month)",
    "dutch": "vandaag|vanavond|deze (?:week|maand)|dit weekend",
    "french": "aujourd['’]hui|ce (?:soir|matin|week-end|mois-ci)|cette semaine",
    "german": "heute|diese[nms]? (?:Woche|Monat|Wochenende)",
    "italian": "oggi|stasera|quest[ao] (?:settimana|mese)",
    "polish": "dziś|dzisiaj|w tym (?:tygodniu|miesiącu)",
    "portuguese": "hoje|n?est[ae] (?:semana|mês)",
    "russian": "сегодня|на этой неделе|в этом месяце",
    "spanish": "hoy|esta (?:semana|noche|tarde)|este (?:mes|fin de semana)",
    "chinese": "今天|今晚|[这這本](?:周|週|个月|個月)",
    "japanese": "今日|今夜|今週|今月",
}
LASTING_CHANGE = {
    "english": r"since|as of|from now on|from (?:today|tomorrow|this|next|\w+day)|start(?:s|ing)?"
    r"|(?<!\bam )(?<!['’]m )(?<!\bis )(?<!are )(?<!\bbe )(?<!\bnot )\w*[^e\W]ed(?<!bed)(?<!red)"
    r"|\w+ired|was|born|got|sold|bought|quit|left|became|broke|gave|took|lost|won|found|met|told"
    r"|(?<!for )(?<!right )now|new|no longer|any ?more|(?:am|i['’]m|are|we['’]re) moving",
    "dutch": r"sinds|vanaf|voortaan|nieuwe?"
    r"|(?:heb|ben|hebben|zijn) .{0,60}(?:ge|ver)\w+(?:[dt]|en)",
    "french": r"depuis|à partir|désormais|nouve(?:l|lle|au)|(?:j['’]ai|avons|on a) \w+[éui]",
    "german": r"seit|ab (?:heute|morgen|jetzt|sofort)|neue[nrs]?|\w*ge\w{3,}(?:t|en)(?=\W*$|,)"
    r"|ver\w+t(?=\W*$|,)",
    "italian": r"da oggi|d['’]ora in poi|nuov[oa]|(?:ho|abbiamo|mi sono) \w+t[oai]",
    "polish": r"od (?:dziś|dzisiaj|teraz|jutra)|now[yaeą]|\w+(?:ł[ae]m|liśmy)",
    "portuguese": r"desde|a partir|nov[oa]|\w{3,}ei|vendi",
    "russian": r"с (?:сегодняшнего|завтрашнего)|теперь|нов\w\w|\w{3,}[аеия]л[аи]?(?:с[ья])?",
    "spanish": r"desde|a partir|nuev[oa]|\w{3,}[éí]|he(?:mos)? \w+[ai]do",
    "chinese": "了|从今|從今",
    "japanese": r"から|ました|[っしんい][ただ](?=\W*$)",
}
"""Signs that a day is when a change took place, and not how long a statement holds."""

HABIT = {
    "english": "every|each|always|usually|daily|weekly",
    "dutch": "elke|altijd",
    "french": "chaque|tous les|toujours",
    "german": "jede[nrs]?|immer",
    "italian": "ogni|sempre",
    "polish": "codziennie|zawsze",
    "portuguese": "todos os|todas as",
    "russian": "кажд\\w+|всегда",
    "spanish": "cada|siempre|todos los",
    "chinese": "每",
    "japanese": "毎",
}
CLAUSE_JOINS = {"english": "so|but|because", "french": "mais|donc", "spanish": "pero|así que"}
"""Words that start a clause with no comma before them."""

REMEMBER = {
    "dutch": "onthoud?,? dat",
    "french": "(?:souviens-toi|retiens|n['’]oublie pas) que",
    "german": "(?:merke? dir|denke? daran|vergiss nicht)(?:,? dass|(?=:))",
    "italian": "ricorda(?:ti)? che",
    "polish": "(?:za)?pamiętaj,? że",
    "portuguese": "lembr[ae](?:-[st]e)?(?: de)? que",
    "russian": "запомни(?:,? что|(?=:))",
    "spanish": "(?:recuerda|no olvides) que",
    "chinese": "请?记住|請?記住",
}
REMIND = {
    "dutch": "herinner me(?: eraan)?(?: om)?",
    "french": "rappelle-moi(?: de|(?= d['’]))",
    "german": r"erinnere? mich(?: bitte)?(?: daran|(?= [^,]{1,40} daran))",
    "italian": "ricordami di",
    "polish": "przypomnij mi,? (?:żeby|aby)",
    "portuguese": "(?:lembr[ae]-me|me lembr[ae]) de",
    "russian": r"напомни(?: мне)?(?= (?:\w+ ){0,3}\w+(?:ть|ти|ться)\b)",
    "spanish": r"recu[eé]rdame(?= (?:mañana )?\w+[aei]r(?:l[aeo]|me)?\b| que\b)",
    "chinese": "请?提醒我",
}
ASSENT = {
    "english": "yes|yep|yeah|sure|agreed|deal|go ahead|sounds (?:good|right|great)|that works"
    "|(?:let['’]s )?(?:go with|go for|do|use) (?:that|it|so)",
    "dutch": "akkoord",
    "french": "oui|d['’]accord",
    "german": "ja|einverstanden",
    "polish": "tak",
    "portuguese": "sim",
    "russian": "да",
    "spanish": "sí|vale|de acuerdo",
    "chinese": "好的",
    "japanese": "はい",
}
ROLE_PLAY = {
    "english": r"(?:let['’]?s|we['’]ll|can we|shall we|want to|time to) (?:do (?:a|some) )?"
    r"(?:role[- ]?play|pretend|play a (?:game|scene))|role[- ]?play(?=:| as| with| time)"
    r"|(?:stay|stays|you are|you['’]re) in character",
    "dutch": "rollenspel",
    "french": "jeu de rôle",
    "german": "rollenspiel",
    "russian": "ролевая игра",
    "spanish": "juego de rol",
    "chinese": "角色扮演",
    "japanese": "ロールプレイ",
}
ROLE_PLAY_ENDS = {
    "english": r"out of character|ooc|(?:end|stop|enough|done|over|quit)\b.{0,20}"
    r"(?:role[- ]?play\w*|game|pretending|scene)|(?:role[- ]?play|game) (?:is )?over|in real life"
    r"|bye|that was fun|thanks for playing"
    r"|back to (?:real|work|business)\w*|for real|seriously",
}

ASKS_FOR = {
    "everything": {
        "english": "(?:know|remember|noted|saved|stored|learn(?:ed|t)|have|tell me)(?: \\w+){0,2} "
        "(?:about|on) (?:me|myself)|who am i|(?:all|my|your) (?:the )?notes|describe me",
        "dutch": "over mij",
        "french": "(?:sur|de) moi",
        "german": "über mich",
        "italian": "(?:su )?di me",
        "polish": "o mnie",
        "portuguese": "sobre mim",
        "russian": "обо мне",
        "spanish": "(?:sobre|de) mí",
        "chinese": "关于我|了解我",
        "japanese": "私について",
    },
    "decisions": {
        "english": "decisions|(?:have|did) (?:we|i) (?:decided?|agreed?)"
        "|(?:we|i)(?:['’]ve| have) decided",
        "dutch": "beslissingen|besluiten",
        "french": "décisions",
        "german": "entscheidungen|entschieden",
        "italian": "decisioni",
        "polish": "decyzje",
        "portuguese": "decisões",
        "russian": "решения",
        "spanish": "decisiones",
        "chinese": "决定",
        "japanese": "決定|決めた",
    },
    "open todos": {
        "english": "to-?dos?|to do|tasks|on my (?:list|plate)|reminders|overdue",
        "dutch": "taken",
        "french": "tâches",
        "german": "aufgaben",
        "italian": "da fare",
        "polish": "zadania",
        "portuguese": "tarefas",
        "russian": "задачи",
        "spanish": "tareas|pendientes",
        "chinese": "待办|任务",
        "japanese": "タスク|やること",
    },
    "finished todos": {
        "english": "finished|completed|ticked|cancell?ed|accomplished|(?:i|get|got|are|is) done",
        "dutch": "afgerond",
        "french": "terminée?s?",
        "german": "erledigt",
        "portuguese": "concluíd[ao]s?",
        "russian": "сделано|выполнен\\w*",
        "spanish": "terminad[oa]s?|completad[oa]s?",
        "chinese": "完成",
        "japanese": "完了|終わった",
    },
}
"""Questions about a whole kind of note."""

FINISHED_HEADINGS = "done completed finished erledigt terminé hecho fatto feito klaar сделано"
NOT_DUE_LEADS = "from of about since starting not"
"""Words before a day in a todo that show it to be no due date."""
MOVING_WORDS = "move push postpone reschedule instead due need back"
"""Words that give a todo another day, and leave its task as it is."""
TIMES_OF_DAY = "morning noon afternoon evening night pm instead"

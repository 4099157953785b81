"""The words of cues and of questions about notes, by language. Each is a regular expression."""

from collections.abc import Mapping


def any_language(patterns: Mapping[str, str]) -> str:
    """One pattern for all languages. Where a script has spaces, it matches only whole words."""
    spaced = "|".join(p for name, p in patterns.items() if name not in ("chinese", "japanese"))
    unspaced = (patterns[name] for name in ("chinese", "japanese") if name in patterns)
    return "(?:" + "|".join([rf"(?<!\w)(?:{spaced})(?!\w)", *unspaced]) + ")"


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

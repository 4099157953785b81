"""Full stops that end no sentence, in languages other than English. See also english.py."""

ABBREVIATIONS_NEVER_LAST = {
    "czech": "např tzv tj",
    "danish": "f.eks bl.a dvs",
    "dutch": "bijv dhr mevr d.w.z o.a i.p.v",
    "french": "Mme Mlle MM p.ex c.-à-d cf",
    "german": "bzw z.B d.h u.a ggf evtl inkl zzgl vgl sog bzgl Hr",
    "italian": "Sig Sig.ra Dott Dott.ssa Avv",
    "polish": "ul np tzn tzw m.in godz inż mgr",
    "russian": "т.е т.к т.н напр ул им проф",
    "spanish": "Sra Srta Dra Avda p.ej",
    "swedish": "t.ex",
}
ABBREVIATIONS_BEFORE_NAME = {"german": "Fr Str", "russian": "г гр тов", "spanish": "Sr Av Ud"}
ABBREVIATIONS_MAYBE_LAST = {
    "french": "env janv févr avr juil déc",
    "german": "usw Mio Mrd Std Okt Dez Mrz",
    "polish": "itd itp r tys nr",
    "russian": "т.д т.п др руб тыс д кв стр",
    "spanish": "aprox pág núm Uds",
}
SENTENCE_OPENERS = {
    "german": "Ich Du Er Sie Es Wir Ihr Das Der Die Dann Danach Da Bitte Und Aber Was Wie Wann "
    "Mein Meine Kannst Erinnere Merk",
    "russian": "Я Мы Он Она Они Это",
}
BEFORE_ORDINAL = """
    am im vom zum zur beim ab bis seit der den dem des das jeden meinen meinem seinen seinem ihren
    ihrem
"""
"""German capitalises nouns, so it takes the word before to tell that "3. Stock" is one phrase."""

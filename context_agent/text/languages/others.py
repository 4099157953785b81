"""Word lists for languages other than English, keyed by language.

The language of a text is not known, so every list applies to every text. They therefore hold only
words that mean nothing in English, spelled as `terms.fold` leaves them.
"""

STOP_WORDS = {
    "arabic": "في من على الى عن ما ماذا هل هو هي انا هذا هذه ان او و لا مع متى اين كيف كان",
    "dutch": "het een ik niet",
    "french": "le les des du une et est je il nous vous ce qui quoi quel quelle dans pas sur avec "
    "ou de",
    "german": "der das ein eine einen und ist ich sie wir nicht mein meine zu von wie wo wann auf "
    "im dem",
    "hindi": "का की के को है हैं में से और पर यह वह क्या मैं मेरा मेरी था थी",
    "italian": "di che sono",
    "portuguese": "um uma nao meu minha qual em da",
    "russian": "и в во не что он на я с со как а то все она так его но да ты к у же вы за бы по ее "
    "мне было вот от меня о из ему когда ли если или был до вас там они тут где есть мы это этот "
    "мой моя мое какой",
    "spanish": "el la los las un una unos del que y en es por para mi mis tu su lo se cual cuando "
    "donde como",
}
STOP_CHARACTERS = {
    "chinese": "的了是我你他她它们們在有和与與就不也都这這那吗嗎呢吧啊什么麼哪个個一要去",
    "japanese": "私何",
}
"""Han characters that say nothing alone."""

CONJUNCTIONS = {"french": "et", "german": "und", "italian": "e", "russian": "а и", "spanish": "y"}

# Full stops that end no sentence, spelled as they are written. english.py explains the lists.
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

ENDINGS = {
    "czech and slovak": "a e i o u y em om ou ami emi ach ech ich am um ovi ove ov eho emu ym ych "
    "ymi at it",
    "danish and norwegian": "e en et er ene erne ne n t r s a ens ets ede te",
    "dutch": "e en s t te ten de den je jes tje eren",
    "finnish": "a n t ssa sta lla lta lle ksi na an en in on un ni si mme ja ta ia ita jen ien "
    "issa ista illa ille",
    "french": "e s es x al aux er ez ent ee ees ons ait ais ir is it ne nes le les",
    "german": "e en n er ern es s em st t te ten et ete eten in innen se sen nen",
    "hungarian": "a e k t ok ek ak ot et at ban ben ba be bol nak nek val vel on en n ra re rol "
    "hoz hez nal nel tol om em am m ja je i",
    "indonesian": "nya ku mu kan an i lah",
    "italian": "a e i o he hi io are ere ire ato ata ati ate ito uto iamo ano ono",
    "latvian and lithuanian": "a e i o u s as is us ys os es ai ei ui am em iem iu io ius iuje oje "
    "eje yje ams ais ose uose",
    "polish": "a e i o u y ie iu ia em iem om ow owi owie ach ami ego emu ej ym ych ymi ek ka ku "
    "ki kiem ce ac ic am",
    "portuguese": "a e o s as es os ao oes aes al ais el eis m ns ar er ir ado ada ido ida ou "
    "ei am",
    "romanian": "a e i u ul ului ii ile ilor le lor ele elor ei uri urile ua",
    "serbo-croatian and slovene": "a e i o u om em ima ama ovi ove ova og oj ih ah ju ja",
    "spanish": "a e o s as es os z ces ar er ir ado ada ados adas ido ida an en amos ando aron io",
    "swedish": "a e en et n t r s ar er or na arna erna orna an ade de",
    "turkish": "a e i u ya ye yi yu da de ta te dan den tan ten in un nin nun im um m si su lar "
    "ler lari leri larim lerim larda lerde la le",
}
"""Two words may be forms of one if they differ only by two endings of one language, or by one."""

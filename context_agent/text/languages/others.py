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
